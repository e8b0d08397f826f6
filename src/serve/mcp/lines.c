#include "serve/mcp/lines.h"

#include <string.h>

#include "base/line_buffer.h"

struct CvMcpLines {
    CvMcpChannel channel; /* first, so the handle converts back */
    CvMcpService *service;
    CvLineBuffer pending;
    CvMcpWriteFn write_line;
    void *user;
};

static void send_message(const CvMcpLines *lines, const json_t *message, CvMcpLineKind kind)
{
    if (!message)
        return;

    g_autoptr(GString) line = g_string_new(NULL);

    cv_json_append_line(line, message);
    lines->write_line(line, kind, lines->user);
}

static void on_progress(CvMcpChannel *channel, const json_t *message)
{
    send_message((CvMcpLines *)channel, message, CV_MCP_LINE_PROGRESS);
}

static void on_end(CvMcpChannel *channel, const json_t *message)
{
    send_message((CvMcpLines *)channel, message, CV_MCP_LINE_REPLY);
}

/* Returns the owned reply, or NULL. */
static json_t *take_line(CvMcpLines *lines)
{
    const GString *line = lines->pending.text;
    g_auto(CvMcpRequest) request = {0};

    if (lines->pending.is_too_long) {
        g_autofree char *reason =
            g_strdup_printf("the message is larger than %d MiB", CV_MCP_MAX_MESSAGE_BYTES >> 20);

        return cv_jsonrpc_error(NULL, CV_JSONRPC_INVALID_REQUEST, reason);
    }
    if (strspn(line->str, " \t\r") == line->len)
        return NULL;

    json_t *refusal = cv_mcp_request_parse(&request, line->str, line->len);

    return refusal ? refusal : cv_mcp_service_take(lines->service, &request, &lines->channel);
}

static void end_line(CvMcpLines *lines)
{
    g_autoptr(json_t) reply = take_line(lines);

    cv_line_buffer_drop(&lines->pending);
    send_message(lines, reply, CV_MCP_LINE_REPLY);
}

void cv_mcp_lines_feed(CvMcpLines *lines, const char *bytes, size_t length)
{
    const char *end = bytes + length;

    while (cv_line_buffer_gather(&lines->pending, &bytes, end))
        end_line(lines);
}

CvMcpLines *cv_mcp_lines_new(CvMcpService *service, CvMcpWriteFn write_line, void *user)
{
    CvMcpLines *lines = g_new(CvMcpLines, 1);

    *lines = (CvMcpLines){.channel = {.on_progress = on_progress, .on_end = on_end},
                          .service = service,
                          .pending = cv_line_buffer_start(CV_MCP_MAX_MESSAGE_BYTES),
                          .write_line = write_line,
                          .user = user};
    return lines;
}

void cv_mcp_lines_free(CvMcpLines *lines)
{
    cv_mcp_service_drop(lines->service, &lines->channel);
    cv_line_buffer_clear(&lines->pending);
    g_free(lines);
}
