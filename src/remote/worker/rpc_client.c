#include "remote/worker/rpc_client.h"

typedef struct {
    json_int_t id;
    bool is_held;
    CvReplyFn on_reply;
    void *user;
} Request;

static void settle(CvRpcClient *rpc_client, GList *link, const json_t *reply)
{
    g_autofree Request *request = link->data;

    g_queue_delete_link(&rpc_client->waiting, link);
    if (request->is_held)
        rpc_client->held--;
    if (request->is_held || !reply)
        cv_soon_schedule(rpc_client->wake);
    request->on_reply(reply, request->user);
}

static GList *find_request(const CvRpcClient *rpc_client, json_int_t id)
{
    GList *link = rpc_client->waiting.head;

    while (link && ((const Request *)link->data)->id != id)
        link = link->next;
    return link;
}

static void refuse_all(void *user)
{
    CvRpcClient *rpc_client = user;

    while (rpc_client->waiting.head)
        settle(rpc_client, rpc_client->waiting.head, NULL);
    cv_soon_schedule(rpc_client->wake);
}

void cv_rpc_client_init(CvRpcClient *rpc_client, CvPeerChannel *channel, CvSoon *wake)
{
    *rpc_client = (CvRpcClient){.channel = channel, .wake = wake};
    cv_soon_init(&rpc_client->refuse, wake->loop, refuse_all, rpc_client);
}

void cv_rpc_client_tell(const CvRpcClient *rpc_client, json_t *message)
{
    if (rpc_client->is_closed)
        json_decref(message);
    else
        cv_peer_channel_send(rpc_client->channel, message);
}

void cv_rpc_client_ask(CvRpcClient *rpc_client, json_t *request, CvReplyFn on_reply, void *user)
{
    Request entry = {.id = ++rpc_client->last_id, .on_reply = on_reply, .user = user};

    g_queue_push_tail(&rpc_client->waiting, g_memdup2(&entry, sizeof entry));
    json_object_set_new(request, "id", json_integer(entry.id));
    cv_rpc_client_tell(rpc_client, request);
    if (rpc_client->is_closed)
        cv_soon_schedule(&rpc_client->refuse);
}

void cv_rpc_client_receive(CvRpcClient *rpc_client, const json_t *message)
{
    GList *link = find_request(rpc_client, cv_json_get_integer(message, "id", 0));

    if (!link || rpc_client->is_closed)
        return;

    Request *request = link->data;

    if (cv_json_text_is(message, "type", "reply")) {
        settle(rpc_client, link, message);
    } else if (!request->is_held) {
        request->is_held = true;
        rpc_client->held++;
        cv_soon_schedule(rpc_client->wake);
    }
}

void cv_rpc_client_close(CvRpcClient *rpc_client)
{
    rpc_client->is_closed = true;
    cv_soon_schedule(&rpc_client->refuse);
}

bool cv_rpc_client_is_idle(const CvRpcClient *rpc_client)
{
    return rpc_client->waiting.length == 0 && !rpc_client->refuse.scheduled;
}
