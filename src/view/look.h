/* Finds what an output stream can show: colours, columns and rows. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    CV_STYLE_PLAIN,
    CV_STYLE_BOLD,
    CV_STYLE_DIM,
    CV_STYLE_RED,
    CV_STYLE_GREEN,
    CV_STYLE_YELLOW,
    CV_STYLE_CYAN,
} CvStyle;

typedef struct {
    bool has_colour; /* The stream is a terminal, and colour is wanted. */
    size_t columns;  /* This is the terminal's width, or a wide default. */
    size_t rows;
} CvLook;

/* Returns the present size. Call this again to follow a window that is resized. */
CvLook cv_look_of(int descriptor);

/* Appends `text`, which must be printable, in `style` if the look has colour. */
void cv_look_append(CvLook look, GString *out, CvStyle style, const char *text);

/* Returns whether `descriptor` is a terminal that obeys control sequences. */
bool cv_is_capable_terminal(int descriptor);

/* Returns false if NO_COLOR is set and not empty. */
bool cv_is_colour_wanted(void);
