# fish completion for percore, which is asked for the candidates.

function __percore_complete
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l word (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~/' "$HOME/" -- $words[1])
    set -l plain (string unescape -- "$word")
    set -l lines ($program --complete $words[2..] "$plain" 2>/dev/null)
    set -l kept (string match --regex -- '^--[^=]*=' "$word")
    set -l value (string replace --regex -- '^--[^=]*=' '' "$word")

    switch "$lines[1]"
        case files
            printf '%s\n' "$kept"(__fish_complete_path "$value")
        case folders
            printf '%s\n' "$kept"(__fish_complete_directories "$value")
        case pids
            __fish_complete_pids
        case command
            set -l command $words[(math (contains --index -- -- $words) + 1)..]
            complete --do-complete (string join ' ' -- (string escape -- $command) "$word")
        case words
            string join \n -- $lines[2..]
    end
end

complete --command percore --no-files --arguments '(__percore_complete)'
