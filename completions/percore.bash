# bash completion for percore, which is asked for the candidates. Needs bash-completion.
# shellcheck shell=bash

_percore() {
    # shellcheck disable=SC2034  # _init_completion fills in all four
    local cur prev words cword lines line program i
    _init_completion -n =: || return
    program=$1
    __expand_tilde_by_ref program
    cur=${cur#[\'\"]}
    mapfile -t lines < <("$program" --complete "${words[@]:1:cword-1}" "${cur//\\/}" 2>/dev/null)

    # bash replaces only $2, the part of the word after its last = or :.
    local kept=${cur%"$2"}
    [[ $cur != --*=* ]] || cur=${cur#*=}
    case ${lines[0]-} in
    files) _filedir ;;
    folders) _filedir -d ;;
    pids) _pids ;;
    command)
        for ((i = 1; i < COMP_CWORD; i++)); do
            [[ ${COMP_WORDS[i]} != -- ]] || break
        done
        _command_offset $((i + 1))
        ;;
    words)
        for line in "${lines[@]:1}"; do
            line=${line%%$'\t'*}
            printf -v line %q "${line:${#kept}}"
            COMPREPLY+=("${line//\\,/,}")
        done
        ;;
    esac
}

complete -F _percore percore
