#include "policy/glob.h"

#include <string.h>

#include "base/error.h"

enum {
    HEXADECIMAL = 16
};

/* Reads a character in lower case and moves past it. An invalid byte equals no valid one. */
static gunichar read_character(const char **at)
{
    gunichar character = g_utf8_get_char_validated(*at, -1);

    if (!g_unichar_validate(character)) {
        (*at)++;
        return G_MAXUINT32;
    }
    *at = g_utf8_next_char(*at);
    return g_unichar_tolower(character);
}

/* Reads "\x{HEX}" and moves past it. At any other text, returns 0 and does not move. */
static gunichar read_code(const char **pattern)
{
    char *end = NULL;

    if (strncmp(*pattern, "\\x{", strlen("\\x{")) != 0)
        return 0;

    guint64 code = g_ascii_strtoull(*pattern + strlen("\\x{"), &end, HEXADECIMAL);

    if (code == 0 || code > G_MAXUINT32 || !g_unichar_validate((gunichar)code) || *end != '}')
        return 0;
    *pattern = end + 1;
    return (gunichar)code;
}

static gunichar read_literal(const char **pattern)
{
    gunichar coded = **pattern == '\\' ? read_code(pattern) : 0;

    if (coded)
        return g_unichar_tolower(coded);
    if (**pattern == '\\' && (*pattern)[1])
        (*pattern)++;
    return read_character(pattern);
}

/* `pattern` is just past "[". Returns what follows "]", or NULL if there is none. */
static const char *read_class(const char *pattern, gunichar character, bool *matches)
{
    bool negated = *pattern == '^' || *pattern == '!';
    bool found = false;

    pattern += negated;
    while (*pattern && *pattern != ']') {
        gunichar low = read_literal(&pattern);
        gunichar high = low;

        if (pattern[0] == '-' && pattern[1] && pattern[1] != ']') {
            pattern++;
            high = read_literal(&pattern);
        }
        found |= character >= low && character <= high;
    }
    *matches = found != negated;
    return *pattern ? pattern + 1 : NULL;
}

/* Tests one character against the element that `pattern` starts with, and returns what follows. */
static const char *read_element(const char *pattern, gunichar character, bool *matches)
{
    if (*pattern == '[')
        return read_class(pattern + 1, character, matches);
    *matches = *pattern == '?';
    *matches |= read_literal(&pattern) == character;
    return pattern;
}

bool cv_glob_check(const char *pattern, GError **error)
{
    bool unused = false;

    while (pattern && *pattern)
        pattern = read_element(pattern, 0, &unused);
    return pattern || cv_fail(error, "'[' is not closed; write \\[ for the character itself");
}

/* Only the latest star ever needs backtracking, so no pattern takes exponential time. */
bool cv_glob_matches(const char *pattern, const char *text)
{
    const char *after_star = NULL;
    const char *star_end = NULL;

    while (*text) {
        bool matches = false;

        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = text;
            if (!*pattern)
                return true;
            continue;
        }
        if (*pattern)
            pattern = read_element(pattern, read_character(&text), &matches);
        if (matches)
            continue;
        if (!after_star)
            return false;
        read_character(&star_end);
        pattern = after_star;
        text = star_end;
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

size_t cv_glob_literal_length(const char *pattern)
{
    const char *at = pattern;

    while (*at && !strchr("*?[", *at))
        read_literal(&at);
    return (size_t)(at - pattern);
}

char *cv_glob_escape(const char *text)
{
    GString *pattern = g_string_new(NULL);

    for (; *text; text++) {
        if (strchr("*?[\\:", *text))
            g_string_append_c(pattern, '\\');
        g_string_append_c(pattern, *text);
    }
    return g_string_free(pattern, FALSE);
}

char *cv_glob_escape_visibly(const char *text)
{
    g_autofree char *escaped = cv_glob_escape(text);
    GString *pattern = g_string_new(NULL);

    for (const char *at = escaped; *at;) {
        const char *start = at;
        gunichar character = read_character(&at);
        bool is_lone_space = character == ' ' && start > escaped && start[-1] != ' ' && *at;

        if (g_unichar_validate(character) && !is_lone_space &&
            (g_unichar_isspace(character) || !g_unichar_isprint(character)))
            g_string_append_printf(pattern, "\\x{%x}", character);
        else
            g_string_append_len(pattern, start, at - start);
    }
    return g_string_free(pattern, FALSE);
}

char *cv_glob_unescape(const char *pattern, size_t length)
{
    GString *text = g_string_new(NULL);

    for (const char *at = pattern; at < pattern + length;) {
        gunichar coded = read_code(&at);

        if (coded) {
            g_string_append_unichar(text, coded);
        } else {
            at += *at == '\\' && at + 1 < pattern + length;
            g_string_append_c(text, *at++);
        }
    }
    return g_string_free(text, FALSE);
}
