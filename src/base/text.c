#include "base/text.h"

#include <string.h>

enum {
    REPLACEMENT_CHARACTER = 0xFFFD
};

bool cv_text_is_blank(const char *text)
{
    return !text || text[strspn(text, " \t\r\n\v\f")] == '\0';
}

size_t cv_text_fit(const char *text, size_t length, size_t limit)
{
    if (length <= limit)
        return length;
    while (limit > 0 && ((guchar)text[limit] & 0xC0) == 0x80)
        limit--;
    return limit;
}

int cv_text_line_number(const char *text, const char *place)
{
    int line = 1;

    for (; text < place; text++)
        line += *text == '\n';
    return line;
}

bool cv_text_is_control(gunichar character)
{
    bool overrides_direction = character >= 0x202A && character <= 0x202E;
    bool isolates_direction = character >= 0x2066 && character <= 0x2069;

    return g_unichar_iscntrl(character) || overrides_direction || isolates_direction;
}

void cv_text_append_printable(GString *out, const char *text, size_t length)
{
    for (const char *at = text; at < text + length; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);

        if (character == '\r')
            continue;
        if (cv_text_is_control(character) && character != '\n' && character != '\t')
            character = REPLACEMENT_CHARACTER;
        g_string_append_unichar(out, character);
    }
}

/* Reads one character, or one invalid byte as a replacement, and moves `at` past it. */
static gunichar read_character(const char **at)
{
    guchar first = (guchar)(*at)[0];

    if (first < 0x80) {
        (*at)++;
        return first;
    }

    gunichar character = g_utf8_get_char_validated(*at, -1);

    if (!g_unichar_validate(character)) {
        (*at)++;
        return REPLACEMENT_CHARACTER;
    }
    *at = g_utf8_next_char(*at);
    return character;
}

char *cv_text_one_line(const char *text, size_t max_characters)
{
    GString *line = g_string_new(NULL);
    size_t characters = 0;

    while (*text && characters < max_characters) {
        gunichar character = read_character(&text);

        if (g_unichar_isspace(character)) {
            if (line->len == 0 || line->str[line->len - 1] == ' ')
                continue;
            character = ' ';
        }
        g_string_append_unichar(line,
                                cv_text_is_control(character) ? REPLACEMENT_CHARACTER : character);
        characters++;
    }
    if (line->len > 0 && !cv_text_is_blank(text)) {
        g_string_truncate(line, cv_text_fit(line->str, line->len, line->len - 1));
        g_string_append(line, "…");
    }
    return g_strchomp(g_string_free(line, FALSE));
}

size_t cv_text_width(const char *text)
{
    size_t width = 0;

    while (*text) {
        gunichar character = read_character(&text);

        if (character < 0x80)
            width++;
        else if (!g_unichar_iszerowidth(character))
            width += g_unichar_iswide(character) ? 2 : 1;
    }
    return width;
}

void cv_text_append_paragraph(GString *out, const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text ? text : ""));

    if (*trimmed)
        g_string_append_printf(out, "%s%s", out->len > 0 ? "\n\n" : "", trimmed);
}

int cv_text_compare_items(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

const char *cv_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

void cv_text_assign(char **text, const char *value)
{
    g_free(*text);
    *text = g_strdup(value);
}

bool cv_text_matches_any_case(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}
