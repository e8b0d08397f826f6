#include "serve/mcp/stdio.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/output.h"
#include "serve/mcp/lines.h"

enum {
    READ_BYTES = 64 * 1024,
    FLUSH_GRACE_MS = 1000,
};

struct CvMcpStdio {
    CvMcpLines *lines; /* NULL while it is being freed */
    CvOutput *output;
    uv_poll_t *watch; /* NULL for input that cannot be polled, such as a file */
    int input_flags;  /* restored at the end, since polling makes the input non-blocking */
    bool is_gone;
    CvSoon step;
    CvCallback on_gone;
    void *user;
};

static void on_readable(uv_poll_t *watch, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED)
{
    cv_soon_schedule(&((CvMcpStdio *)watch->data)->step);
}

static void read_input(CvMcpStdio *stdio)
{
    char bytes[READ_BYTES];
    ssize_t length = read(STDIN_FILENO, bytes, sizeof bytes);

    stdio->is_gone = length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR);
    if (length > 0)
        cv_mcp_lines_feed(stdio->lines, bytes, (size_t)length);
    /* The last line may have no ending. */
    if (stdio->is_gone)
        cv_mcp_lines_feed(stdio->lines, "\n", 1);
}

/* A host that does not read its replies is not read from either. */
static void advance(void *user)
{
    CvMcpStdio *stdio = user;

    stdio->is_gone |= cv_output_error(stdio->output) != 0;
    if (!stdio->is_gone && !cv_output_is_full(stdio->output))
        read_input(stdio);

    bool reads_on = !stdio->is_gone && !cv_output_is_full(stdio->output);

    if (stdio->watch && reads_on)
        uv_poll_start(stdio->watch, UV_READABLE, on_readable);
    else if (stdio->watch)
        uv_poll_stop(stdio->watch);
    else if (reads_on)
        cv_soon_schedule(&stdio->step);
    if (stdio->is_gone)
        stdio->on_gone(stdio->user);
}

static void on_output_change(void *user)
{
    CvMcpStdio *stdio = user;

    if (stdio->lines)
        cv_soon_schedule(&stdio->step);
}

static void write_line(const GString *line, CvMcpLineKind kind, void *user)
{
    const CvMcpStdio *stdio = user;

    if (kind == CV_MCP_LINE_REPLY || !cv_output_is_full(stdio->output))
        cv_output_write(stdio->output, line->str, line->len);
}

CvMcpStdio *cv_mcp_stdio_new(uv_loop_t *loop, CvMcpService *service, CvCallback on_gone, void *user)
{
    CvMcpStdio *stdio = g_new(CvMcpStdio, 1);

    *stdio = (CvMcpStdio){.lines = cv_mcp_lines_new(service, write_line, stdio),
                          .output = cv_output_new(loop, STDOUT_FILENO, on_output_change, stdio),
                          .watch = g_new(uv_poll_t, 1),
                          .input_flags = fcntl(STDIN_FILENO, F_GETFL),
                          .on_gone = on_gone,
                          .user = user};
    if (uv_poll_init(loop, stdio->watch, STDIN_FILENO) == 0)
        stdio->watch->data = stdio;
    else
        g_clear_pointer(&stdio->watch, g_free);
    cv_soon_init(&stdio->step, loop, advance, stdio);
    cv_soon_schedule(&stdio->step);
    return stdio;
}

static void do_nothing(void *user G_GNUC_UNUSED)
{
}

static void flush(const CvMcpStdio *stdio)
{
    CvTimer *deadline = cv_timer_new(stdio->step.loop, do_nothing, NULL);

    cv_timer_start(deadline, FLUSH_GRACE_MS);
    while (!cv_output_is_empty(stdio->output) && cv_timer_is_running(deadline))
        uv_run(stdio->step.loop, UV_RUN_ONCE);
    cv_timer_free(deadline);
}

void cv_mcp_stdio_free(CvMcpStdio *stdio)
{
    g_clear_pointer(&stdio->lines, cv_mcp_lines_free);
    cv_soon_cancel(&stdio->step);
    cv_handle_free(stdio->watch);
    fcntl(STDIN_FILENO, F_SETFL, stdio->input_flags);
    flush(stdio);
    cv_output_free(stdio->output);
    g_free(stdio);
}
