#include "serve/control/client.h"

#include <stddef.h>

static void on_event(CvListener *listener, CvEvent *event)
{
    CvClient *client = (CvClient *)listener;
    const CvSessionStateEntry *entry = cv_session_state_apply(&client->state, event);

    if (client->observe)
        client->observe(entry, event, client->user);
}

static void on_end(const GError *error, void *user)
{
    CvClient *client = user;

    client->state.is_live = false;
    client->fault = error ? g_error_copy(error) : NULL;
}

static void on_reply(CvResponder *reply, const char *text, const GError *error)
{
    CvClient *client = (CvClient *)((char *)reply - offsetof(CvClient, reply));

    client->has_reply = true;
    client->reply_text = g_strdup(text);
    client->refusal = error ? g_error_copy(error) : NULL;
}

bool cv_client_listen(CvClient *client, GError **error)
{
    uv_run(client->loop, cv_loop_has_scheduled(client->loop) ? UV_RUN_NOWAIT : UV_RUN_ONCE);
    return !client->fault || cv_fail(error, "%s", client->fault->message);
}

/* Waits until there is a reply, or the session has ended without one. */
static bool exchange(CvClient *client, CvCommand command, GError **error)
{
    client->has_reply = false;
    g_clear_pointer(&client->reply_text, g_free);
    g_clear_error(&client->refusal);
    command.reply = &client->reply;
    if (cv_follower_is_live(client->follower))
        cv_follower_send(client->follower, command);
    while (client->state.is_live && !client->has_reply) {
        if (!cv_client_listen(client, error))
            return false;
    }
    return true;
}

/* Only a session that is about to end refuses the command, and then this waits for the end. */
static bool bring_up_to_date(CvClient *client, GError **error)
{
    bool is_sound = exchange(client, (CvCommand){.type = CV_COMMAND_DESCRIBE}, error);

    while (is_sound && client->refusal && client->state.is_live)
        is_sound = cv_client_listen(client, error);
    return is_sound;
}

static bool is_any_at_work(const CvClient *client, const GPtrArray *entries)
{
    for (guint i = 0; i < entries->len; i++) {
        if (cv_session_state_is_at_work(&client->state, entries->pdata[i]))
            return true;
    }
    return false;
}

/* A task that has ended may start again at once, if a message was waiting for it. */
bool cv_client_await(CvClient *client, const GPtrArray *entries, GError **error)
{
    while (is_any_at_work(client, entries)) {
        if (!cv_client_listen(client, error))
            return false;
        if (!is_any_at_work(client, entries) && !bring_up_to_date(client, error))
            return false;
    }
    return true;
}

bool cv_client_open(CvClient *client, const char *session_id, GError **error)
{
    CvFollowerOptions options = {
        .session_id = session_id, .listener = &client->listener, .on_end = on_end, .user = client};

    client->listener.on_event = on_event;
    client->reply.finish = on_reply;
    cv_session_state_init(&client->state, session_id);
    client->state.is_live = true;
    client->loop = cv_loop_new();
    client->follower = cv_follower_new(client->loop, options, error);
    return client->follower && bring_up_to_date(client, error);
}

const CvSessionStateEntry *cv_client_open_task(CvClient *client, const char *session_id,
                                               const char *name, GError **error)
{
    if (!cv_client_open(client, session_id, error))
        return NULL;
    return cv_session_state_find(&client->state, name, error);
}

bool cv_client_request(CvClient *client, CvCommand command, GError **error)
{
    if (!exchange(client, command, error))
        return false;
    if (!client->has_reply)
        return cv_fail(error, "the session ended before it answered; see 'covey tasks list'");
    return !client->refusal || cv_fail(error, "%s", client->refusal->message);
}

void cv_client_clear(CvClient *client)
{
    cv_follower_free(client->follower);
    g_clear_pointer(&client->loop, cv_loop_free);
    cv_session_state_clear(&client->state);
    g_clear_error(&client->fault);
    g_clear_error(&client->refusal);
    g_free(client->reply_text);
    *client = (CvClient){0};
}
