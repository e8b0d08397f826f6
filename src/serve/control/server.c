#include "serve/control/server.h"

#include <errno.h>
#include <unistd.h>

#include "io/json_socket.h"
#include "serve/control/codec.h"
#include "serve/control/socket.h"

enum {
    ACCEPT_PAUSE_MS = 200
};

struct CvControlServer {
    CvListener tap; /* first, so the handle converts back */
    CvSession *session;
    const char *session_id;
    int descriptor;
    uv_poll_t *poll;
    CvTimer *pause; /* pauses accepting while there are no free descriptors */
    GPtrArray *clients;
    uint64_t inherited; /* the last record of earlier processes */
    uint64_t stored;    /* the last record that is committed */
    CvSoon announce;
    bool is_detached;
};

/* A client is reference-counted, because a reply may come after it has disconnected. */
typedef struct {
    CvListener listener; /* first, so the handle converts back; it takes deltas */
    CvControlServer *server;
    CvJsonSocket *connection; /* NULL once the client has disconnected */
    bool watches;
    bool attends;
    bool has_missed; /* its socket was full, so it gets no updates until that drains */
    uint64_t told;   /* the last record that it knows to be stored */
} Client;

typedef struct {
    CvResponder reply; /* first, so the handle converts back */
    Client *client;
    int64_t id;
} Request;

static void tell_stored(Client *client)
{
    if (!client->watches || client->told == client->server->stored)
        return;
    client->told = client->server->stored;
    cv_json_socket_send(client->connection, json_pack("{sI}", "stored", (json_int_t)client->told));
}

/* Also records that a client is not keeping up, so that it is caught up later. */
static bool can_take_updates(Client *client)
{
    client->has_missed |= cv_json_socket_is_full(client->connection);
    return client->watches && !client->has_missed;
}

static void send_delta(CvListener *listener, CvEvent *delta)
{
    Client *client = (Client *)listener;

    tell_stored(client);
    cv_json_socket_send(client->connection, cv_control_encode_delta(delta));
}

static void catch_up(Client *client)
{
    client->has_missed = false;
    tell_stored(client);
    cv_session_repeat_open_text(client->server->session, &client->listener);
}

static void on_drained(void *user)
{
    Client *client = user;

    if (client->watches && client->has_missed)
        catch_up(client);
}

static void announce(void *user)
{
    const CvControlServer *server = user;

    for (guint i = 0; i < server->clients->len; i++) {
        if (can_take_updates(server->clients->pdata[i]))
            tell_stored(server->clients->pdata[i]);
    }
}

static void on_event(CvListener *tap, CvEvent *event)
{
    CvControlServer *server = (CvControlServer *)tap;

    if (event->number > 0) {
        server->stored = event->number;
        if (server->clients->len > 0)
            cv_soon_schedule(&server->announce);
        return;
    }
    for (guint i = 0; i < server->clients->len; i++) {
        if (can_take_updates(server->clients->pdata[i]))
            send_delta(server->clients->pdata[i], event);
    }
}

static void send_reply(Client *client, int64_t id, const char *text, const GError *error)
{
    json_t *message = json_pack("{sI}", "reply", (json_int_t)id);

    cv_json_set_text(message, "text", text);
    cv_json_set_text(message, "error", error ? error->message : NULL);
    tell_stored(client);
    cv_json_socket_send(client->connection, message);
}

static void finish_request(CvResponder *reply, const char *text, const GError *error)
{
    g_autofree Request *request = (Request *)reply;

    if (request->client->connection)
        send_reply(request->client, request->id, text, error);
    g_rc_box_release(request->client);
}

static void review_attendance(const CvControlServer *server)
{
    bool is_attended = false;

    if (!server->is_detached)
        return;
    for (guint i = 0; i < server->clients->len; i++)
        is_attended |= ((const Client *)server->clients->pdata[i])->attends;
    cv_session_set_attended(server->session, is_attended);
}

static void start_watching(Client *client, const json_t *message)
{
    client->watches = true;
    client->attends = json_is_true(json_object_get(message, "attends"));
    cv_json_socket_send(client->connection,
                        json_pack("{sI}", "inherited", (json_int_t)client->server->inherited));
    catch_up(client);
    review_attendance(client->server);
}

static void take_command(Client *client, const json_t *message)
{
    int64_t id = cv_json_get_integer(message, "id", 0);
    g_autoptr(GError) error = NULL;
    CvCommand command = {0};

    if (!cv_control_decode_command(message, &command, &error)) {
        send_reply(client, id, NULL, error);
        return;
    }
    if (id != 0) {
        Request request = {{finish_request}, g_rc_box_acquire(client), id};

        command.reply = g_memdup2(&request, sizeof request);
    }
    cv_session_send(client->server->session, command);
}

static void on_closed(void *user)
{
    CvControlServer *server = ((Client *)user)->server;

    g_ptr_array_remove_fast(server->clients, user);
    review_attendance(server);
}

static void on_message(const json_t *message, const GError *error, void *user)
{
    Client *client = user;

    if (cv_session_is_finished(client->server->session))
        return;
    if (error)
        send_reply(client, 0, NULL, error);
    else if (json_object_get(message, "watch"))
        start_watching(client, message);
    else
        take_command(client, message);
}

static void drop_client(void *data)
{
    Client *client = data;

    g_clear_pointer(&client->connection, cv_json_socket_free);
    g_rc_box_release(client);
}

static void add_client(CvControlServer *server, int descriptor)
{
    static const CvJsonSocketHandler handler = {on_message, on_drained, on_closed};
    Client *client = g_rc_box_new(Client);

    *client =
        (Client){.listener.on_event = send_delta,
                 .server = server,
                 .connection = cv_json_socket_new(server->poll->loop, descriptor, handler, client)};
    g_ptr_array_add(server->clients, client);
}

static void on_connection(uv_poll_t *poll, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED)
{
    CvControlServer *server = poll->data;
    int descriptor = cv_control_socket_accept(server->descriptor);

    if (descriptor >= 0) {
        add_client(server, descriptor);
    } else if (errno == EMFILE || errno == ENFILE) {
        /* The pending connection stays in the queue, and would wake the loop without end. */
        uv_poll_stop(poll);
        cv_timer_start(server->pause, ACCEPT_PAUSE_MS);
    }
}

static void start_accepting(void *server)
{
    uv_poll_start(((CvControlServer *)server)->poll, UV_READABLE, on_connection);
}

CvControlServer *cv_control_server_new(uv_loop_t *loop, CvSession *session,
                                       const CvStoredSession *stored, GError **error)
{
    int descriptor = cv_control_socket_listen(stored->id, error);

    if (descriptor < 0)
        return NULL;

    CvControlServer *server = g_new(CvControlServer, 1);
    uint64_t inherited = cv_database_last_number(stored->reader);

    *server = (CvControlServer){.tap.on_event = on_event,
                                .session = session,
                                .session_id = stored->id,
                                .descriptor = descriptor,
                                .poll = g_new(uv_poll_t, 1),
                                .pause = cv_timer_new(loop, start_accepting, server),
                                .clients = g_ptr_array_new_with_free_func(drop_client),
                                .inherited = inherited,
                                .stored = inherited};
    cv_soon_init(&server->announce, loop, announce, server);
    uv_poll_init(loop, server->poll, descriptor);
    server->poll->data = server;
    start_accepting(server);
    cv_session_tap(session, &server->tap);
    return server;
}

void cv_control_server_detach(CvControlServer *server)
{
    server->is_detached = true;
    review_attendance(server);
}

void cv_control_server_tell_failure(CvControlServer *server, const GError *failure)
{
    for (guint i = 0; i < server->clients->len; i++) {
        Client *client = server->clients->pdata[i];

        if (client->attends)
            cv_json_socket_send(client->connection,
                                json_pack("{so}", "failure", cv_json_text(failure->message)));
    }
}

void cv_control_server_free(CvControlServer *server)
{
    if (!server)
        return;
    cv_control_socket_remove(server->session_id);
    cv_soon_cancel(&server->announce);
    cv_timer_free(server->pause);
    cv_handle_free(server->poll);
    close(server->descriptor);
    g_ptr_array_unref(server->clients);
    g_free(server);
}
