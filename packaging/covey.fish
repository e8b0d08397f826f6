# Completion for fish. covey works out the candidates from its own help.

function __covey_complete
    set -l words (commandline --tokenize --cut-at-cursor --current-process)
    set -l typed (commandline --cut-at-cursor --current-token)
    set -l answer (command covey __complete $words[2..] "$typed" 2>/dev/null)

    switch "$answer[1]"
        case :files
            # As for a command that fish does not know.
            complete --do-complete "__covey_any $typed"
        case :directories
            complete --do-complete "__covey_any $typed" | string match -- '*/'
        case '*'
            string join -- \n $answer
    end
end

complete --command covey --no-files --arguments '(__covey_complete)'
