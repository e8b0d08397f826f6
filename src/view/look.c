#include "view/look.h"

#include <sys/ioctl.h>
#include <unistd.h>

/* A stream that has no size gets this one. */
enum {
    AMPLE_COLUMNS = 160,
    USUAL_ROWS = 24,
};

bool cv_is_capable_terminal(int descriptor)
{
    return isatty(descriptor) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

bool cv_is_colour_wanted(void)
{
    const char *no_color = g_getenv("NO_COLOR");

    return !no_color || !*no_color;
}

CvLook cv_look_of(int descriptor)
{
    bool is_terminal = cv_is_capable_terminal(descriptor);
    struct winsize size = {0};

    if (is_terminal)
        ioctl(descriptor, TIOCGWINSZ, &size);
    return (CvLook){.has_colour = is_terminal && cv_is_colour_wanted(),
                    .columns = size.ws_col > 0 ? size.ws_col : AMPLE_COLUMNS,
                    .rows = size.ws_row > 0 ? size.ws_row : USUAL_ROWS};
}

void cv_look_append(CvLook look, GString *out, CvStyle style, const char *text)
{
    static const int codes[] = {
        [CV_STYLE_BOLD] = 1,   [CV_STYLE_DIM] = 2,     [CV_STYLE_RED] = 31,
        [CV_STYLE_GREEN] = 32, [CV_STYLE_YELLOW] = 33, [CV_STYLE_CYAN] = 36,
    };

    if (look.has_colour && style != CV_STYLE_PLAIN)
        g_string_append_printf(out, "\033[%dm%s\033[0m", codes[style], text);
    else
        g_string_append(out, text);
}
