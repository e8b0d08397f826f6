#include "policy/shell_match.h"

#include <string.h>

#include "policy/glob.h"

enum {
    MAX_SCRIPT_DEPTH = 4,
    /* How far into a wrapper's options the command that it runs is looked for. */
    MAX_WRAPPER_WORDS = 64,
};

/* After one of these, the next word starts a command. */
static const char *const keywords[] = {
    "!", "{", "if", "then", "elif", "else", "while", "until", "do", NULL,
};

/* After one of these, some later word starts a command. */
static const char *const wrappers[] = {
    "builtin", "busybox", "chroot", "command", "coproc", "doas",     "env",    "exec",
    "find",    "flock",   "ionice", "nice",    "nohup",  "setsid",   "stdbuf", "strace",
    "sudo",    "taskset", "time",   "timeout", "xargs",  "function", NULL,
};

/* These wrappers take nothing but options and assignments before the command. */
static const char *const plain_wrappers[] = {
    "command", "doas", "env", "exec", "nice", "nohup", "setsid", "sudo", "time", NULL,
};

static const char *const input_files[] = {"/dev/stdin", "/dev/fd/0", "/proc/self/fd/0", NULL};

/* After one of these, some later word is a command line. */
static const char *const shells[] = {"bash", "dash", "ksh", "sh", "zsh", NULL};
static const char *const evaluators[] = {"eval", "su", "trap", "watch", NULL};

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

    /* A rule that names a folder, like "cat docs/x*", does not cover leaving it through "..". */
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

static bool is_shell(const char *word)
{
    return g_strv_contains(shells, program_name(word));
}

/* Whether the word at `first` is a shell that takes its script from standard input. */
static bool runs_its_input(const GPtrArray *words, guint first)
{
    if (!is_shell(words->pdata[first]))
        return false;
    for (guint i = first + 1; i < words->len; i++) {
        const char *word = words->pdata[i];

        if (word[0] != '-' && word[0] != '+')
            return g_strv_contains(input_files, word);
        if (g_str_has_prefix(word, "--"))
            continue;
        if (strchr(word, 's'))
            return true;
        if (strpbrk(word, "oO"))
            i++; /* the name of a setting, as in "-o pipefail" */
    }
    return true;
}

/* Whether the word at `index` is surely the program that gets the command's input, so that the name
 * of a shell after it is only an argument. */
static bool keeps_the_input(const GPtrArray *words, guint index)
{
    const char *word = words->pdata[index];

    if (strcmp(program_name(word), "xargs") == 0)
        return true;
    if (word[0] == '-' || is_assignment(word) || g_strv_contains(wrappers, program_name(word)))
        return false;
    return index > 0 && g_strv_contains(plain_wrappers, program_name(words->pdata[index - 1]));
}

static bool is_touched_from(const char *pattern, const GPtrArray *words, guint first, int depth)
{
    const char *word = words->pdata[first];
    g_autofree char *text = join_words(words, first);
    const char *without_directory = text + (program_name(word) - word);

    if (command_matches(pattern, text) || command_matches(pattern, without_directory))
        return true;
    if (!is_shell(word) && !g_strv_contains(evaluators, program_name(word)))
        return false;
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
    /* A shell on its own has nothing to run but its input, wherever that comes from. */
    bool has_input = command->is_piped || words->len == 1;

    if (cv_glob_matches(pattern, command->text))
        return true;
    for (guint first = 0; first < words->len; first++) {
        const char *word = words->pdata[first];

        if (first > MAX_WRAPPER_WORDS)
            return !is_wrapped; /* only assignments so far, which is too odd to let pass */
        if (is_touched_from(pattern, words, first, depth))
            return true;
        if (has_input && runs_its_input(words, first))
            return true;
        if (keeps_the_input(words, first))
            has_input = false;
        is_wrapped |= g_strv_contains(wrappers, program_name(word));
        if (!is_wrapped && !is_assignment(word) && !g_strv_contains(keywords, word))
            break;
    }
    return false;
}

/* A line that nests too deeply to parse might hold anything, so it matches. */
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
