#include "policy/safe_commands.h"

#include <string.h>

#include "policy/shell_line.h"

typedef struct {
    const char *program;
    const char *subcommand;
    const char *unsafe_word; /* a regular expression for arguments that write or run something */
} SafeCommand;

static const char unsafe_git_word[] = "^--(ou|ext|textc)";

static const SafeCommand safe_commands[] = {
    {"basename", NULL, NULL},
    {"cat", NULL, NULL},
    {"cut", NULL, NULL},
    {"df", NULL, NULL},
    {"diff", NULL, NULL},
    {"dirname", NULL, NULL},
    {"du", NULL, NULL},
    {"echo", NULL, NULL},
    {"find", NULL, "^-(exec|ok|delete|fprint|fls)"},
    {"git", "blame", unsafe_git_word},
    {"git", "diff", unsafe_git_word},
    {"git", "log", unsafe_git_word},
    {"git", "ls-files", NULL},
    {"git", "rev-parse", NULL},
    {"git", "show", unsafe_git_word},
    {"git", "status", NULL},
    {"grep", NULL, NULL},
    {"head", NULL, NULL},
    {"id", NULL, NULL},
    {"ls", NULL, NULL},
    {"pwd", NULL, NULL},
    {"realpath", NULL, NULL},
    {"rg", NULL, "^--(pre|hostname-bin)"},
    {"stat", NULL, NULL},
    {"tail", NULL, NULL},
    {"uname", NULL, NULL},
    {"wc", NULL, NULL},
    {"which", NULL, NULL},
    {"whoami", NULL, NULL},
};

static const SafeCommand *find_command(const GPtrArray *words)
{
    for (size_t i = 0; i < G_N_ELEMENTS(safe_commands); i++) {
        const SafeCommand *safe = &safe_commands[i];

        if (strcmp(words->pdata[0], safe->program) != 0)
            continue;
        if (!safe->subcommand || (words->len > 1 && strcmp(words->pdata[1], safe->subcommand) == 0))
            return safe;
    }
    return NULL;
}

bool cv_shell_line_is_safe(const char *text)
{
    g_autoptr(CvShellLine) line = cv_shell_line_parse(text);

    if (strpbrk(text, ";&|<>\n") || line->is_opaque || line->commands->len != 1)
        return false;

    const GPtrArray *words = ((const CvShellCommand *)line->commands->pdata[0])->words;
    const SafeCommand *safe = find_command(words);

    if (!safe || !safe->unsafe_word)
        return safe != NULL;
    for (guint i = 1; i < words->len; i++) {
        if (g_regex_match_simple(safe->unsafe_word, words->pdata[i], G_REGEX_RAW, 0))
            return false;
    }
    /* An expansion could spell an unsafe word. */
    return !line->has_expansion;
}
