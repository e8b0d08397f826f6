# shellcheck shell=bash
# Completion for bash. covey works out the candidates from its own help.

_covey() {
    local typed=${COMP_WORDS[COMP_CWORD]} answer

    answer=$(command covey __complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$typed" 2>/dev/null)
    COMPREPLY=()
    case $answer in
    "") ;;
    :files) compopt -o default ;;
    :directories) compopt -o dirnames ;;
    *) mapfile -t COMPREPLY < <(cut -f 1 <<<"$answer") ;;
    esac
}

complete -F _covey covey
