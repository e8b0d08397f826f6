#include "ui/terminal/tty/renderer.h"

#include <locale.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "view/look.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>

#include "os/os.h"

/* These modes are bracketed paste, reports of clicks and the wheel, and SGR mouse encoding. */
#define MODES_ON "\033[?2004h\033[?1000h\033[?1006h"
#define MODES_OFF "\033[?1006l\033[?1000l\033[?2004l"

enum {
    DEFAULT_COLOUR = -1
};

typedef struct {
    short text;
    short background;
} Colours;

/* The 256-colour tones are of middle lightness, to read on dark and light backgrounds alike. */
static const struct {
    Colours of_256;
    Colours of_8;
    attr_t without_colour;
} tones[] = {
    [CV_INK_PLAIN] = {{DEFAULT_COLOUR, DEFAULT_COLOUR}, {DEFAULT_COLOUR, DEFAULT_COLOUR}, A_NORMAL},
    [CV_INK_FAINT] = {{244, DEFAULT_COLOUR}, {DEFAULT_COLOUR, DEFAULT_COLOUR}, A_DIM},
    [CV_INK_ACCENT] = {{32, DEFAULT_COLOUR}, {COLOR_CYAN, DEFAULT_COLOUR}, A_BOLD},
    [CV_INK_GOOD] = {{35, DEFAULT_COLOUR}, {COLOR_GREEN, DEFAULT_COLOUR}, A_NORMAL},
    [CV_INK_WARNING] = {{172, DEFAULT_COLOUR}, {COLOR_YELLOW, DEFAULT_COLOUR}, A_BOLD},
    [CV_INK_BAD] = {{167, DEFAULT_COLOUR}, {COLOR_RED, DEFAULT_COLOUR}, A_BOLD},
    [CV_INK_CODE] = {{134, DEFAULT_COLOUR}, {COLOR_MAGENTA, DEFAULT_COLOUR}, A_NORMAL},
    [CV_INK_SELECTED] = {{231, 25}, {COLOR_WHITE, COLOR_BLUE}, A_REVERSE},
};

struct CvRenderer {
    FILE *memory;
    SCREEN *screen;
    bool is_coloured[G_N_ELEMENTS(tones)];
    GString *reset_sequence;
    CvCanvas shown; /* empty if it is not known */
};

/* Moves to `out` what curses has written since the last call. */
static void collect(const CvRenderer *renderer, GString *out)
{
    int descriptor = fileno(renderer->memory);
    size_t start = out->len;

    fflush(renderer->memory);
    g_string_set_size(out, start + (size_t)MAX(lseek(descriptor, 0, SEEK_CUR), 0));

    ssize_t length = pread(descriptor, out->str + start, out->len - start, 0);

    g_string_truncate(out, start + (size_t)MAX(length, 0));
    lseek(descriptor, 0, SEEK_SET);
}

static void discard(const CvRenderer *renderer)
{
    g_autoptr(GString) unwanted = g_string_new(NULL);

    collect(renderer, unwanted);
}

static void choose_colours(CvRenderer *renderer)
{
    if (!cv_is_colour_wanted() || !has_colors() || start_color() == ERR ||
        use_default_colors() == ERR)
        return;
    for (size_t tone = CV_INK_PLAIN + 1; tone < G_N_ELEMENTS(tones); tone++) {
        Colours pair = COLORS == 256 ? tones[tone].of_256 : tones[tone].of_8;

        renderer->is_coloured[tone] = pair.text != DEFAULT_COLOUR;
        init_pair((short)tone, pair.text, pair.background);
    }
}

/* A signal handler cannot call curses, so record now what curses would write on exit. */
static void record_reset_sequence(CvRenderer *renderer)
{
    curs_set(0);
    refresh();
    discard(renderer);
    endwin();
    collect(renderer, renderer->reset_sequence);
    /* With no alternate screen to leave, the shell would write over the last frame. */
    if (!tigetstr("rmcup"))
        g_string_append(renderer->reset_sequence, "\033[H\033[J");
}

CvRenderer *cv_renderer_new(GError **error)
{
    FILE *memory = fdopen(cv_os_memory_file("frame"), "w+");

    if (!memory) {
        cv_fail_errno(error, "create", "a buffer for the screen");
        return NULL;
    }

    CvRenderer *renderer = g_new(CvRenderer, 1);

    setlocale(LC_CTYPE, "C.UTF-8");
    *renderer = (CvRenderer){.memory = memory,
                             .screen = newterm(NULL, memory, memory),
                             .reset_sequence = g_string_new(MODES_OFF)};
    if (!renderer->screen || !tigetstr("cup")) {
        cv_fail(error, "cannot draw on a terminal of type '%s'; set TERM, or run with --exec",
                g_getenv("TERM") ? g_getenv("TERM") : "");
        cv_renderer_free(renderer);
        return NULL;
    }
    typeahead(-1);
    choose_colours(renderer);
    record_reset_sequence(renderer);
    return renderer;
}

static void paint_cell(const CvRenderer *renderer, const CvCell *cell)
{
    CvInk tone = cell->ink & CV_INK_TONE_MASK;
    bool is_coloured = renderer->is_coloured[tone];
    attr_t attributes = is_coloured ? A_NORMAL : tones[tone].without_colour;
    cchar_t complete;

    attributes |= cell->ink & CV_INK_BOLD ? A_BOLD : A_NORMAL;
    attributes |= cell->ink & CV_INK_ITALIC ? A_ITALIC : A_NORMAL;
    attributes |= cell->ink & CV_INK_UNDERLINE ? A_UNDERLINE : A_NORMAL;
    setcchar(&complete, cell->text, attributes, (short)(is_coloured ? tone : 0), NULL);
    add_wch(&complete);
}

static void paint_row(CvRenderer *renderer, const CvCanvas *frame, int y)
{
    const CvCell *wanted = &frame->cells[y * frame->width];
    CvCell *shown = &renderer->shown.cells[y * frame->width];
    size_t bytes = (size_t)frame->width * sizeof *shown;

    if (memcmp(wanted, shown, bytes) == 0)
        return;
    memcpy(shown, wanted, bytes);
    move(y, 0);
    clrtoeol();
    for (int x = 0; x < frame->width; x++) {
        if (wanted[x].text[0])
            paint_cell(renderer, &wanted[x]);
    }
}

void cv_renderer_paint(CvRenderer *renderer, const CvCanvas *frame, GString *out)
{
    if (!renderer->shown.cells)
        g_string_append(out, MODES_ON);
    /* Coming back from endwin resets the size, so do that before resizing. */
    if (isendwin())
        refresh();
    if (!renderer->shown.cells || frame->width != renderer->shown.width ||
        frame->height != renderer->shown.height) {
        resize_term(frame->height, frame->width);
        cv_canvas_reset(&renderer->shown, frame->width, frame->height);
        clear();
    }
    for (int y = 0; y < frame->height; y++)
        paint_row(renderer, frame, y);
    if (!frame->has_cursor)
        curs_set(0);
    move(frame->cursor_y, frame->cursor_x);
    refresh();
    curs_set(frame->has_cursor);
    collect(renderer, out);
}

const char *cv_renderer_reset_sequence(const CvRenderer *renderer)
{
    return renderer->reset_sequence->str;
}

void cv_renderer_forget(CvRenderer *renderer)
{
    cv_canvas_clear(&renderer->shown);
}

void cv_renderer_start_over(CvRenderer *renderer)
{
    endwin();
    discard(renderer);
    cv_renderer_forget(renderer);
}

void cv_renderer_free(CvRenderer *renderer)
{
    if (renderer->screen) {
        endwin();
        delscreen(renderer->screen);
    }
    fclose(renderer->memory);
    g_string_free(renderer->reset_sequence, TRUE);
    cv_canvas_clear(&renderer->shown);
    g_free(renderer);
}
