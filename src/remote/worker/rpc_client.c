#include "remote/worker/rpc_client.h"

typedef struct {
    json_int_t id;
    bool is_held;
    CvReplyFn on_reply;
    void *user;
} Request;

static void settle(CvUplink *uplink, GList *link, const json_t *reply)
{
    g_autofree Request *request = link->data;

    g_queue_delete_link(&uplink->waiting, link);
    if (request->is_held)
        uplink->held--;
    if (request->is_held || !reply)
        cv_soon_schedule(uplink->wake);
    request->on_reply(reply, request->user);
}

static GList *find_request(const CvUplink *uplink, json_int_t id)
{
    GList *link = uplink->waiting.head;

    while (link && ((const Request *)link->data)->id != id)
        link = link->next;
    return link;
}

static void refuse_all(void *user)
{
    CvUplink *uplink = user;

    while (uplink->waiting.head)
        settle(uplink, uplink->waiting.head, NULL);
    cv_soon_schedule(uplink->wake);
}

void cv_uplink_init(CvUplink *uplink, CvTether *tether, CvSoon *wake)
{
    *uplink = (CvUplink){.tether = tether, .wake = wake};
    cv_soon_init(&uplink->refuse, wake->loop, refuse_all, uplink);
}

void cv_uplink_tell(const CvUplink *uplink, json_t *message)
{
    if (uplink->is_closed)
        json_decref(message);
    else
        cv_tether_send(uplink->tether, message);
}

void cv_uplink_ask(CvUplink *uplink, json_t *request, CvReplyFn on_reply, void *user)
{
    Request entry = {.id = ++uplink->last_id, .on_reply = on_reply, .user = user};

    g_queue_push_tail(&uplink->waiting, g_memdup2(&entry, sizeof entry));
    json_object_set_new(request, "id", json_integer(entry.id));
    cv_uplink_tell(uplink, request);
    if (uplink->is_closed)
        cv_soon_schedule(&uplink->refuse);
}

void cv_uplink_receive(CvUplink *uplink, const json_t *message)
{
    GList *link = find_request(uplink, cv_json_get_integer(message, "id", 0));

    if (!link || uplink->is_closed)
        return;

    Request *request = link->data;

    if (cv_json_text_is(message, "type", "reply")) {
        settle(uplink, link, message);
    } else if (!request->is_held) {
        request->is_held = true;
        uplink->held++;
        cv_soon_schedule(uplink->wake);
    }
}

void cv_uplink_close(CvUplink *uplink)
{
    uplink->is_closed = true;
    cv_soon_schedule(&uplink->refuse);
}

bool cv_uplink_is_idle(const CvUplink *uplink)
{
    return uplink->waiting.length == 0 && !uplink->refuse.scheduled;
}
