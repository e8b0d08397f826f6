#include "serve/mcp/tool_socket.h"

#include <unistd.h>

#include "io/stream.h"
#include "os/os.h"
#include "serve/mcp/bridge.h"
#include "serve/mcp/lines.h"

enum {
    /* A client with this much unread output is dropped. */
    MAX_UNREAD_BYTES = 16 * 1024 * 1024
};

struct CvToolSocket {
    CvMcpService *service;
    char **command;
    uv_pipe_t *listener;
    pid_t ancestor; /* 0 until someone is admitted */
    GQueue clients;
};

typedef struct {
    CvToolSocket *tool_socket;
    GList link;
    uv_stream_t *stream;
    CvMcpLines *lines;
} Client;

static void drop_client(Client *client)
{
    g_queue_unlink(&client->tool_socket->clients, &client->link);
    cv_mcp_lines_free(client->lines);
    cv_handle_free(client->stream);
    g_free(client);
}

static void write_line(const GString *line, CvMcpLineKind kind, void *user)
{
    const Client *client = user;

    if (kind == CV_MCP_LINE_REPLY || !cv_stream_is_full(client->stream))
        cv_stream_write(client->stream, line->str, line->len);
}

static void on_read(uv_stream_t *stream, ssize_t length, const uv_buf_t *buffer)
{
    Client *client = stream->data;

    if (length < 0 || uv_stream_get_write_queue_size(stream) > MAX_UNREAD_BYTES)
        drop_client(client);
    else
        cv_mcp_lines_feed(client->lines, buffer->base, (size_t)length);
}

static bool is_admitted(const CvToolSocket *tool_socket, const uv_pipe_t *connection)
{
    pid_t peer = 0;
    uid_t user = 0;
    int descriptor = -1;

    if (uv_fileno((const uv_handle_t *)connection, &descriptor) != 0 ||
        !cv_os_peer(descriptor, &peer, &user))
        return false;
    for (pid_t process = peer; process > 0; process = cv_os_parent_of(process)) {
        if (process == tool_socket->ancestor)
            return true;
    }
    return false;
}

static void on_connection(uv_stream_t *listener, int status)
{
    if (status != 0)
        return;

    CvToolSocket *tool_socket = listener->data;
    uv_pipe_t *connection = g_new(uv_pipe_t, 1);

    uv_pipe_init(listener->loop, connection, false);
    if (uv_accept(listener, (uv_stream_t *)connection) != 0 ||
        !is_admitted(tool_socket, connection)) {
        cv_handle_free(connection);
        return;
    }

    Client *client = g_new(Client, 1);

    *client = (Client){.tool_socket = tool_socket,
                       .link.data = client,
                       .stream = (uv_stream_t *)connection,
                       .lines = cv_mcp_lines_new(tool_socket->service, write_line, client)};
    connection->data = client;
    g_queue_push_tail_link(&tool_socket->clients, &client->link);
    uv_read_start(client->stream, cv_stream_allocate, on_read);
}

static CvToolSocket *open_tool_socket(CvExternalAgent *external_agent, GError **error)
{
    g_auto(GStrv) command = NULL;
    int listener = cv_mcp_bridge_listen(&command, error);

    if (listener < 0)
        return NULL;

    CvToolSocket *tool_socket = g_new(CvToolSocket, 1);

    *tool_socket = (CvToolSocket){.service = cv_mcp_service_new(external_agent, NULL),
                                  .command = g_steal_pointer(&command),
                                  .listener = g_new(uv_pipe_t, 1)};
    uv_pipe_init(cv_external_agent_task(external_agent)->loop, tool_socket->listener, false);
    tool_socket->listener->data = tool_socket;
    uv_pipe_open(tool_socket->listener, listener);
    uv_listen((uv_stream_t *)tool_socket->listener, SOMAXCONN, on_connection);
    return tool_socket;
}

static const char *const *get_command(const CvToolSocket *tool_socket)
{
    return (const char *const *)tool_socket->command;
}

static void admit(CvToolSocket *tool_socket, pid_t ancestor)
{
    tool_socket->ancestor = ancestor;
}

static void close_tool_socket(CvToolSocket *tool_socket)
{
    while (tool_socket->clients.head)
        drop_client(tool_socket->clients.head->data);
    cv_handle_free(tool_socket->listener);
    cv_mcp_service_free(tool_socket->service);
    g_strfreev(tool_socket->command);
    g_free(tool_socket);
}

const CvToolSocketType cv_mcp_tool_socket_type = {open_tool_socket, get_command, admit,
                                                  close_tool_socket};
