#include "policy/shell_match.h"

#include <string.h>

#include "policy/glob.h"

enum {
    MAX_SCRIPT_DEPTH = 4,
    /* How far into a wrapper's options the command that it runs is looked for. */
    MAX_WRAPPER_WORDS = 64,
};

/* The next word starts a command. */
static const char *const keywords[] = {
    "!", "{", "if", "then", "elif", "else", "while", "until", "do", NULL,
};

/* Some later word starts a command. */
static const char *const wrappers[] = {
    "builtin", "busybox", "chroot", "command", "coproc", "doas",     "env",    "exec",
    "find",    "flock",   "ionice", "nice",    "nohup",  "setsid",   "stdbuf", "strace",
    "sudo",    "taskset", "time",   "timeout", "xargs",  "function", NULL,
};

/* Some later word is a command line. */
static const char *const interpreters[] = {
    "bash", "dash", "eval", "ksh", "sh", "su", "trap", "watch", "zsh", NULL,
};

static bool is_touched(const char *pattern, const char *text, int depth);

/* Whether it has "..", or a variable, braces or a wildcard that the shell could turn into that. */
static bool may_climb(const char *text)
{
    return g_regex_match_simple("(^|[/= ])\\.(\\.($|[/ ])|\\.?[*?\\[])|[${]", text, G_REGEX_RAW, 0);
}

static char *join_words(const GPtrArray *words, guint first)
{
    GString *text = g_string_new(NULL);

    for (guint i = first; i < words->len; i++)
        g_string_append_printf(text, "%s%s", i > first ? " " : "", (char *)words->pdata[i]);
    return g_string_free(text, FALSE);
}

/* "rm *" stands for rm with any arguments, and so with none: xargs supplies them later. */
static bool command_matches(const char *pattern, const char *text)
{
    g_autofree char *spaced = g_str_has_suffix(pattern, " *") ? g_strconcat(text, " ", NULL) : NULL;

    return cv_glob_matches(pattern, spaced ? spaced : text);
}

bool cv_shell_command_is_covered(const char *pattern, const CvShellCommand *command)
{
    if (!command_matches(pattern, command->text))
        return false;

    g_autofree char *unquoted = join_words(command->words, 0);

    /* A rule that names a folder, like "cat docs/x*", does not cover a way out of it. */
    return !strchr(pattern, '/') || !may_climb(unquoted) || may_climb(pattern);
}

static const char *program_name(const char *word)
{
    const char *slash = strrchr(word, '/');

    return slash ? slash + 1 : word;
}

static bool is_assignment(const char *word)
{
    return strchr(word, '=') && strcspn(word, "=") < strcspn(word, "/");
}

static bool is_touched_from(const char *pattern, const GPtrArray *words, guint first, int depth)
{
    const char *word = words->pdata[first];
    g_autofree char *text = join_words(words, first);
    const char *without_directory = text + (program_name(word) - word);

    if (command_matches(pattern, text) || command_matches(pattern, without_directory))
        return true;
    if (!g_strv_contains(interpreters, program_name(word)))
        return false;
    /* With no script it runs whatever is piped to it. */
    if (words->len == 1 && g_str_has_suffix(word, "sh"))
        return true;
    for (guint i = first + 1; i < words->len; i++) {
        if (is_touched(pattern, words->pdata[i], depth + 1))
            return true;
    }
    return strcmp(word, "eval") == 0 && is_touched(pattern, text + strlen(word), depth + 1);
}

static bool is_command_touched(const char *pattern, const CvShellCommand *command, int depth)
{
    const GPtrArray *words = command->words;
    bool is_wrapped = false;

    if (cv_glob_matches(pattern, command->text))
        return true;
    for (guint first = 0; first < words->len; first++) {
        const char *word = words->pdata[first];

        if (first > MAX_WRAPPER_WORDS)
            return !is_wrapped; /* nothing but assignments so far: too odd to let pass */
        if (is_touched_from(pattern, words, first, depth))
            return true;
        is_wrapped |= g_strv_contains(wrappers, program_name(word));
        if (!is_wrapped && !is_assignment(word) && !g_strv_contains(keywords, word))
            break;
    }
    return false;
}

/* What is too deep to read might hold anything, so it matches. */
static bool is_touched(const char *pattern, const char *text, int depth)
{
    if (depth > MAX_SCRIPT_DEPTH || cv_glob_matches(pattern, text))
        return true;

    g_autoptr(CvShellLine) line = cv_shell_line_parse(text);

    for (guint i = 0; i < line->commands->len; i++) {
        if (is_command_touched(pattern, line->commands->pdata[i], depth))
            return true;
    }
    return line->is_too_deep;
}

bool cv_shell_line_is_touched(const char *pattern, const char *text)
{
    return is_touched(pattern, text, 0);
}
