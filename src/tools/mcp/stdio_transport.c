/* The stdio transport: the server is a child process, and each line is a message. */
#include <string.h>
#include <sys/wait.h>

#include "io/process.h"
#include "jsonrpc/reader.h"
#include "mcp/protocol.h"
#include "tools/mcp/transport.h"

/* How long a server has to exit by itself once its input is closed. */
enum {
    EXIT_GRACE_MS = 500
};

typedef struct {
    CvMcpTransport transport; /* first, so the handle converts back */
    CvProcess *process;
    CvJsonRpcReader *reader;
    CvTimer *grace;
    const CvMcpTransportHandler *handler;
    void *user;
} Stdio;

static void on_message(const json_t *message, void *user)
{
    const Stdio *self = user;

    self->handler->on_message(message, self->user);
}

static void on_log(const char *bytes, size_t length, void *user)
{
    const Stdio *self = user;

    self->handler->on_log(bytes, length, self->user);
}

static void on_stray_line(const char *text, void *user)
{
    on_log(text, strlen(text), user);
    on_log("\n", 1, user);
}

static void on_output(const char *bytes, size_t length, void *user)
{
    cv_jsonrpc_reader_feed(((Stdio *)user)->reader, bytes, length);
}

static GError *describe_exit(int status)
{
    if (WIFSIGNALED(status))
        return g_error_new(CV_MCP_ERROR, CV_MCP_ERROR_EXITED, "it was killed by signal %d",
                           WTERMSIG(status));
    return g_error_new(CV_MCP_ERROR,
                       status == 0 ? CV_MCP_ERROR_EXITED_CLEANLY : CV_MCP_ERROR_EXITED,
                       "it exited with code %d", WEXITSTATUS(status));
}

static void on_process_done(const CvProcessExit *exit, const GError *error, void *user)
{
    Stdio *self = user;
    g_autoptr(GError) reason = error ? g_error_copy(error) : describe_exit(exit->wait_status);

    self->process = NULL;
    cv_timer_stop(self->grace);
    cv_jsonrpc_reader_finish(self->reader);
    self->handler->on_closed(reason, self->user);
}

static CvOp *send_message(CvMcpTransport *transport, const CvMcpEnvelope *envelope,
                          CvDoneFn done G_GNUC_UNUSED, void *user G_GNUC_UNUSED)
{
    Stdio *self = (Stdio *)transport;
    g_autoptr(GString) line = g_string_new(NULL);

    cv_json_append_line(line, envelope->message);
    if (self->process)
        cv_process_write(self->process, line->str, line->len);
    return NULL;
}

static void on_grace_over(void *user)
{
    cv_process_stop(((Stdio *)user)->process);
}

static void close_transport(CvMcpTransport *transport)
{
    Stdio *self = (Stdio *)transport;

    cv_process_close_input(self->process);
    cv_timer_start(self->grace, EXIT_GRACE_MS);
}

static void free_transport(CvMcpTransport *transport)
{
    Stdio *self = (Stdio *)transport;

    cv_timer_free(self->grace);
    cv_jsonrpc_reader_free(self->reader);
    g_free(self);
}

CvMcpTransport *cv_mcp_stdio_open(const CvToolContext *context, const CvMcpTarget *target,
                                  const CvMcpTransportHandler *handler, void *user)
{
    static const CvJsonRpcReaderHandler reading = {on_message, on_stray_line};
    static const CvProcessHandler running = {
        .on_output = on_output, .on_error_output = on_log, .done = on_process_done};
    Stdio *self = g_new(Stdio, 1);
    g_auto(GStrv) environment =
        g_environ_setenv(g_strdupv(target->environment), "PWD", context->directory, TRUE);
    CvProcessOptions options = {.sandbox = context->sandbox,
                                .arguments = (const char *const *)target->arguments,
                                .environment = (const char *const *)environment,
                                .directory = context->directory,
                                .has_input = true};

    *self = (Stdio){
        .transport = {.send = send_message, .close = close_transport, .free = free_transport},
        .reader = cv_jsonrpc_reader_new(CV_JSONRPC_FRAMING_LINES, CV_MCP_MAX_MESSAGE_BYTES,
                                        &reading, self),
        .grace = cv_timer_new(context->loop, on_grace_over, self),
        .handler = handler,
        .user = user};
    self->process = cv_process_start(context->loop, &options, &running, self);
    return &self->transport;
}
