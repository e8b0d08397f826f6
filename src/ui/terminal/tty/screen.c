#include "ui/terminal/tty/screen.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"
#include "ui/terminal/tty/renderer.h"
#include "ui/terminal/tty/tty_restore.h"

enum {
    ECHO_INTERVAL_MS = 8,
    PARTING_WAIT_MS = 1000,
    READ_BYTES = 64 * 1024,
    USUAL_COLUMNS = 80,
    USUAL_ROWS = 24,
    SUSPEND_WATCH = 0,
};

static const int watched_signals[] = {
    [SUSPEND_WATCH] = SIGTSTP, SIGCONT, SIGWINCH, SIGINT, SIGTERM, SIGHUP};

struct CvScreen {
    uv_loop_t *loop;
    CvScreenHandler handler;
    void *user;
    int descriptor; /* opened separately, so that making it non-blocking affects no other program */
    struct termios found_modes;
    uv_poll_t *poll;
    int polled_events;
    uv_signal_t *signals[G_N_ELEMENTS(watched_signals)];

    CvInputDecoder *decoder;
    CvTimer *reader_deadline;

    CvRenderer *renderer;
    CvCanvas canvas;
    GString *unwritten;
    CvTimer *next_frame;
    uint64_t last_frame_ms;
    uint64_t next_frame_ms;
    bool is_frame_overdue;
};

static void on_ready(uv_poll_t *poll, int status, int events);

static void write_some(CvScreen *screen)
{
    GString *unwritten = screen->unwritten;
    ssize_t written =
        unwritten->len ? write(screen->descriptor, unwritten->str, unwritten->len) : 0;

    if (written >= 0)
        g_string_erase(unwritten, 0, written);
    else if (errno != EAGAIN && errno != EINTR)
        g_string_truncate(unwritten, 0);
}

static void watch_terminal(CvScreen *screen)
{
    int events = screen->unwritten->len > 0 ? UV_READABLE | UV_WRITABLE : UV_READABLE;

    if (events != screen->polled_events)
        uv_poll_start(screen->poll, events, on_ready);
    screen->polled_events = events;
}

static void draw_frame(void *user)
{
    CvScreen *screen = user;
    struct winsize size = {0};

    screen->is_frame_overdue = screen->unwritten->len > 0;
    if (screen->is_frame_overdue)
        return;
    screen->last_frame_ms = uv_now(screen->loop);
    ioctl(screen->descriptor, TIOCGWINSZ, &size);
    cv_canvas_reset(&screen->canvas, size.ws_col ? size.ws_col : USUAL_COLUMNS,
                    size.ws_row ? size.ws_row : USUAL_ROWS);
    screen->handler.draw(&screen->canvas, screen->user);
    cv_renderer_paint(screen->renderer, &screen->canvas, screen->unwritten);
    write_some(screen);
    watch_terminal(screen);
}

void cv_screen_invalidate(CvScreen *screen, unsigned interval_ms)
{
    uint64_t now_ms = uv_now(screen->loop);
    uint64_t due_ms = MAX(screen->last_frame_ms + interval_ms, now_ms);

    if (cv_timer_is_running(screen->next_frame) && screen->next_frame_ms <= due_ms)
        return;
    screen->next_frame_ms = due_ms;
    cv_timer_start(screen->next_frame, due_ms - now_ms);
}

static void give_up_reading(void *user)
{
    CvScreen *screen = user;

    cv_input_decoder_give_up(screen->decoder);
    cv_screen_invalidate(screen, ECHO_INTERVAL_MS);
}

/* Returns false if the terminal has gone. */
static bool read_some(CvScreen *screen)
{
    char bytes[READ_BYTES];
    ssize_t length = read(screen->descriptor, bytes, sizeof bytes);

    if (length <= 0)
        return length < 0 && (errno == EAGAIN || errno == EINTR);

    unsigned wait_ms = cv_input_decoder_feed(screen->decoder, bytes, (size_t)length);

    if (wait_ms > 0)
        cv_timer_start(screen->reader_deadline, wait_ms);
    else
        cv_timer_stop(screen->reader_deadline);
    cv_screen_invalidate(screen, ECHO_INTERVAL_MS);
    return true;
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    CvScreen *screen = poll->data;

    if (status < 0 || ((events & UV_READABLE) && !read_some(screen))) {
        uv_poll_stop(poll);
        screen->handler.on_stop_signal(SIGHUP, screen->user);
        return;
    }
    write_some(screen);
    watch_terminal(screen);
    if (screen->is_frame_overdue && screen->unwritten->len == 0)
        cv_screen_invalidate(screen, 0);
}

static void set_raw_modes(const CvScreen *screen)
{
    struct termios raw = screen->found_modes;

    cfmakeraw(&raw);
    tcsetattr(screen->descriptor, TCSANOW, &raw);
}

static void take_over(CvScreen *screen)
{
    cv_tty_restore_arm(screen->descriptor, &screen->found_modes,
                       cv_renderer_reset_sequence(screen->renderer));
    set_raw_modes(screen);
    cv_screen_repaint(screen);
}

static void give_back(CvScreen *screen)
{
    struct pollfd room = {.fd = screen->descriptor, .events = POLLOUT};

    g_string_append(screen->unwritten, cv_renderer_reset_sequence(screen->renderer));
    while (screen->unwritten->len > 0 && poll(&room, 1, PARTING_WAIT_MS) != 0)
        write_some(screen);
    tcsetattr(screen->descriptor, TCSANOW, &screen->found_modes);
    cv_tty_restore_disarm();
}

static void on_signal(uv_signal_t *handle, int number)
{
    CvScreen *screen = handle->data;

    if (number == SIGTSTP) {
        cv_screen_suspend(screen);
    } else if (number == SIGCONT) {
        /* After a SIGSTOP, the shell has had the terminal. */
        set_raw_modes(screen);
        cv_screen_repaint(screen);
    } else if (number == SIGWINCH) {
        cv_screen_repaint(screen);
    } else {
        screen->handler.on_stop_signal(number, screen->user);
    }
}

static void watch_signals(CvScreen *screen)
{
    for (size_t i = 0; i < G_N_ELEMENTS(watched_signals); i++) {
        screen->signals[i] = g_new(uv_signal_t, 1);
        uv_signal_init(screen->loop, screen->signals[i]);
        screen->signals[i]->data = screen;
        uv_signal_start(screen->signals[i], on_signal, watched_signals[i]);
    }
}

static void free_screen(CvScreen *screen)
{
    for (size_t i = 0; i < G_N_ELEMENTS(watched_signals); i++)
        cv_handle_free(screen->signals[i]);
    g_clear_pointer(&screen->poll, cv_handle_free);
    close(screen->descriptor);
    cv_timer_free(screen->reader_deadline);
    cv_timer_free(screen->next_frame);
    cv_input_decoder_free(screen->decoder);
    g_clear_pointer(&screen->renderer, cv_renderer_free);
    cv_canvas_clear(&screen->canvas);
    g_string_free(screen->unwritten, TRUE);
    g_free(screen);
}

CvScreen *cv_screen_open(uv_loop_t *loop, CvScreenHandler handler, void *user, GError **error)
{
    int descriptor = open("/dev/tty", O_RDWR | O_NONBLOCK | O_CLOEXEC);

    if (descriptor < 0) {
        cv_fail(error, "cannot open /dev/tty: %s; run with --exec", g_strerror(errno));
        return NULL;
    }

    CvScreen *screen = g_new(CvScreen, 1);

    *screen = (CvScreen){.loop = loop,
                         .handler = handler,
                         .user = user,
                         .descriptor = descriptor,
                         .decoder = cv_input_decoder_new(handler.on_input, user),
                         .reader_deadline = cv_timer_new(loop, give_up_reading, screen),
                         .unwritten = g_string_new(NULL),
                         .next_frame = cv_timer_new(loop, draw_frame, screen)};
    /* This comes first, because curses installs handlers for signals that it finds unhandled. */
    watch_signals(screen);
    screen->renderer = cv_renderer_new(error);
    if (!screen->renderer) {
        free_screen(screen);
        return NULL;
    }
    tcgetattr(descriptor, &screen->found_modes);
    screen->poll = g_new(uv_poll_t, 1);
    uv_poll_init(loop, screen->poll, descriptor);
    screen->poll->data = screen;
    take_over(screen);
    watch_terminal(screen);
    return screen;
}

void cv_screen_repaint(CvScreen *screen)
{
    cv_renderer_forget(screen->renderer);
    cv_screen_invalidate(screen, ECHO_INTERVAL_MS);
}

void cv_screen_suspend(CvScreen *screen)
{
    give_back(screen);
    cv_renderer_start_over(screen->renderer);
    /* With no handler, the signal stops the process until the shell continues it. */
    uv_signal_stop(screen->signals[SUSPEND_WATCH]);
    kill(0, SIGTSTP);
    uv_signal_start(screen->signals[SUSPEND_WATCH], on_signal, SIGTSTP);
    take_over(screen);
}

void cv_screen_close(CvScreen *screen)
{
    give_back(screen);
    free_screen(screen);
}
