#compdef percore
# zsh completion for percore, which is asked for the candidates.

local -a lines candidates
local line

lines=("${(@f)$(${(Q)~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
[[ $lines[1] = (words|command) ]] || compset -P 1 '--*='
case $lines[1] in
files) _files ;;
folders) _files -/ ;;
pids) _pids ;;
command)
    local -i dashes=${words[(i)--]}
    shift dashes words
    ((CURRENT -= dashes))
    _normal
    ;;
words)
    for line in "${(@)lines[2,-1]}"; do
        candidates+=("${${${line//\\/\\\\}//:/\\:}/$'\t'/:}")
    done
    _describe percore candidates -M 'm:{a-zA-Z}={A-Za-z}'
    ;;
*) return 1 ;;
esac
