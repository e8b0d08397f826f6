#include "ui/terminal/text/line.h"

#include <string.h>
#include <wchar.h>

#include "base/text.h"

enum {
    TAB_COLUMNS = 4,
    ZERO_WIDTH_JOINER = 0x200D,
    TEXT_STYLE = 0xFE0E,
    EMOJI_STYLE = 0xFE0F,
    REPLACEMENT_CHARACTER = 0xFFFD,
    FIRST_SKIN_TONE = 0x1F3FB,
    LAST_SKIN_TONE = 0x1F3FF,
};

/* Terminals disagree on how wide a joined, tinted or restyled emoji is, and agree on its parts. */
static bool changes_width(gunichar character)
{
    return character == ZERO_WIDTH_JOINER || character == TEXT_STYLE || character == EMOJI_STYLE ||
           (character >= FIRST_SKIN_TONE && character <= LAST_SKIN_TONE);
}

static CvGlyph measure(gunichar character)
{
    if (character == '\t' || character == '\n')
        return (CvGlyph){.character = character, .width = character == '\t' ? TAB_COLUMNS : 0};
    if (changes_width(character))
        return (CvGlyph){0};

    int width = wcwidth((wchar_t)character);

    if (width < 0 || cv_text_is_control(character))
        return (CvGlyph){.character = REPLACEMENT_CHARACTER, .width = 1};
    return (CvGlyph){.character = character, .width = (unsigned)width};
}

CvGlyph cv_glyph_read(const char **at, const char *end)
{
    char byte = **at;

    if (g_ascii_isprint(byte)) {
        (*at)++;
        return (CvGlyph){.character = (guchar)byte, .width = 1};
    }
    if (byte == '\r' && *at + 1 < end && (*at)[1] == '\n') {
        (*at)++;
        return (CvGlyph){0};
    }

    gunichar character = g_utf8_get_char_validated(*at, end - *at);
    bool is_valid = g_unichar_validate(character);

    *at = is_valid ? g_utf8_next_char(*at) : *at + 1;
    return measure(is_valid ? character : REPLACEMENT_CHARACTER);
}

void cv_line_ends_fold(char *text)
{
    char *kept = text;

    if (!text)
        return;
    for (const char *at = text; *at; at++) {
        if (at[0] != '\r' || at[1] != '\n')
            *kept++ = *at;
    }
    *kept = '\0';
}

CvLine *cv_line_new(CvInk ink, const char *text)
{
    CvLine *line = g_array_new(FALSE, FALSE, sizeof(CvGlyph));

    cv_line_add(line, ink, text);
    return line;
}

void cv_line_add_bytes(CvLine *line, CvInk ink, const char *text, size_t length)
{
    guint count = line->len;

    g_array_set_size(line, count + (guint)length);
    for (const char *at = text; at < text + length;) {
        CvGlyph glyph = cv_glyph_read(&at, text + length);

        glyph.ink = ink;
        if (glyph.character)
            g_array_index(line, CvGlyph, count++) = glyph;
    }
    g_array_set_size(line, count);
}

void cv_line_add(CvLine *line, CvInk ink, const char *text)
{
    if (text)
        cv_line_add_bytes(line, ink, text, strlen(text));
}

void cv_line_add_format(CvLine *line, CvInk ink, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *text = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    cv_line_add(line, ink, text);
}

void cv_line_add_line(CvLine *line, const CvLine *more)
{
    g_array_append_vals(line, more->data, more->len);
}

void cv_line_add_left(CvLine *line, CvInk ink, const char *text, int columns)
{
    g_autoptr(CvLine) cell = cv_line_new(ink, text);

    cv_line_fit(cell, columns);
    cv_line_add_line(line, cell);
}

void cv_line_add_right(CvLine *line, CvInk ink, const char *text, int columns)
{
    g_autoptr(CvLine) cell = cv_line_new(ink, text);

    cv_line_cut(cell, columns);
    cv_line_fill(line, CV_INK_PLAIN, " ", cv_line_width(line) + columns - cv_line_width(cell));
    cv_line_add_line(line, cell);
}

int cv_line_width(const CvLine *line)
{
    int width = 0;

    for (guint i = 0; i < line->len; i++)
        width += g_array_index(line, CvGlyph, i).width;
    return width;
}

void cv_line_fill(CvLine *line, CvInk ink, const char *filler, int columns)
{
    CvGlyph glyph = {.character = g_utf8_get_char(filler), .width = 1, .ink = ink};

    for (int width = cv_line_width(line); width < columns; width++)
        g_array_append_val(line, glyph);
}

void cv_line_cut(CvLine *line, int columns)
{
    guint kept = 0;
    int width = 0;

    for (guint i = 0; i < line->len; i++) {
        CvGlyph *glyph = &g_array_index(line, CvGlyph, i);

        if (glyph->character == '\n')
            *glyph = (CvGlyph){' ', 1, glyph->ink};
        width += glyph->width;
        if (width < columns) /* which leaves a column for the ellipsis */
            kept++;
        if (width > columns) {
            CvInk ink = glyph->ink;

            g_array_set_size(line, kept);
            cv_line_add(line, ink, columns > 0 ? "…" : "");
            return;
        }
    }
}

void cv_line_fit(CvLine *line, int columns)
{
    cv_line_cut(line, columns);
    cv_line_fill(line, CV_INK_PLAIN, " ", columns);
}

void cv_line_highlight(CvLine *line)
{
    for (guint i = 0; i < line->len; i++)
        g_array_index(line, CvGlyph, i).ink |= CV_INK_SELECTED;
}
