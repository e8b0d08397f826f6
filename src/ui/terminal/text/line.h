/* Styled text, measured in columns.
 *
 * Everything on the screen was read by cv_glyph_read, which is the only place that removes control
 * characters from outside text. Any bytes may be passed to these functions. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* One colour tone, combined with any of the attributes. */
typedef unsigned CvInk;

enum {
    CV_INK_PLAIN,
    CV_INK_FAINT,
    CV_INK_ACCENT,
    CV_INK_GOOD,
    CV_INK_WARNING,
    CV_INK_BAD,
    CV_INK_CODE,
    CV_INK_SELECTED,
    CV_INK_TONE_MASK = 7,
    CV_INK_BOLD = 8,
    CV_INK_ITALIC = 16,
    CV_INK_UNDERLINE = 32,
};

typedef struct {
    unsigned character : 21; /* printable, a tab or a newline; 0 if there is nothing to show */
    unsigned width : 3;
    unsigned ink : 8;
} CvGlyph;

/* Reads one character, or one invalid byte, and moves `at` past it. A carriage return shows as
 * nothing just before a newline, and else as any control character. Widths are those of LC_CTYPE,
 * which the renderer sets. */
CvGlyph cv_glyph_read(const char **at, const char *end);

/* Turns each CRLF into a newline, in place. Accepts NULL. */
void cv_line_ends_fold(char *text);

typedef GArray CvLine; /* of CvGlyph */

/* Returns an owned line that starts with `text`, or is empty for NULL. */
CvLine *cv_line_new(CvInk ink, const char *text);

/* NULL adds nothing. */
void cv_line_add(CvLine *line, CvInk ink, const char *text);

void cv_line_add_bytes(CvLine *line, CvInk ink, const char *text, size_t length);
void cv_line_add_format(CvLine *line, CvInk ink, const char *format, ...) G_GNUC_PRINTF(3, 4);
void cv_line_add_line(CvLine *line, const CvLine *more);

/* Adds `text` in exactly `columns`, aligned left or right. */
void cv_line_add_left(CvLine *line, CvInk ink, const char *text, int columns);
void cv_line_add_right(CvLine *line, CvInk ink, const char *text, int columns);

int cv_line_width(const CvLine *line);

/* Repeats `filler`, which is one column wide, until the line takes `columns`. */
void cv_line_fill(CvLine *line, CvInk ink, const char *filler, int columns);

/* Cuts `line` to a single line of at most `columns`, with an ellipsis if something was cut. */
void cv_line_cut(CvLine *line, int columns);

/* Cuts or pads `line` to exactly `columns`. */
void cv_line_fit(CvLine *line, int columns);

/* Styles the whole line as a selected row. */
void cv_line_highlight(CvLine *line);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvLine, g_array_unref)
