#include "remote/worker/attempt.h"

#include "core/value_codec.h"
#include "git/folder.h"
#include "remote/queue.h"
#include "remote/worker/task_replica.h"
#include "runtime/task/worktree.h"

/* Each state but the last names what the stint waits for. */
typedef enum {
    STINT_AWAITING_JOB,
    STINT_AWAITING_PREDECESSOR,
    STINT_AWAITING_FETCH,
    STINT_AWAITING_TURN,
    STINT_AWAITING_PUSH,
    STINT_AWAITING_REMOVAL,
    STINT_AWAITING_DISMISSAL,
    STINT_OVER,
} StintState;

struct CvStint {
    CvWorkshop *shop;
    char *attempt;
    char *handle; /* until its ticket is off the queue */
    const CvAgent *agent;
    CvStintFn on_change;
    void *user;

    StintState state;
    CvSoon step;
    CvTether *tether;
    CvUplink uplink;
    CvCourier *courier;
    GError *trip_error;
    json_t *job;
    json_t *early; /* the messages that came before it had an understudy */
    CvUnderstudy *understudy;
    char *label;        /* for the log */
    char *activity;     /* as it was last sent */
    CvStint *successor; /* a later attempt at the same task that waits for this one, or NULL */
    bool has_predecessor;
    bool is_answered; /* its session has replied, or is known to be absent */
    bool is_cut;
};

static CvTask *task_of(const CvStint *stint)
{
    return stint->understudy ? cv_understudy_task(stint->understudy) : NULL;
}

static void on_message(json_t *message, void *user)
{
    CvStint *stint = user;

    if (stint->understudy)
        cv_understudy_receive(stint->understudy, message);
    else if (stint->job)
        json_array_append(stint->early, message);
    else if (cv_json_text_is(message, "type", "job"))
        stint->job = json_incref(message);
    cv_uplink_receive(&stint->uplink, message);
    if (stint->state == STINT_AWAITING_JOB)
        cv_soon_schedule(&stint->step);
}

/* The task is stopped before any of its requests goes unanswered. */
static void cut(CvStint *stint, const char *why)
{
    if (stint->label && stint->state < STINT_AWAITING_DISMISSAL)
        cv_workshop_log(stint->shop, "%s is given up: %s", stint->label, why);
    stint->is_cut = true;
    cv_uplink_close(&stint->uplink);
    if (stint->understudy)
        cv_task_stop(task_of(stint));
    cv_soon_schedule(&stint->step);
}

static void on_cut(const char *reason, void *user)
{
    CvStint *stint = user;
    g_autofree char *why = g_strdup_printf("its session is lost (%s)", reason);

    if (!stint->is_cut)
        cut(stint, why);
}

static void send_activity(void *user)
{
    CvStint *stint = user;
    const char *activity = stint->understudy ? task_of(stint)->activity : NULL;

    if (!activity || g_strcmp0(activity, stint->activity) == 0)
        return;
    g_free(stint->activity);
    stint->activity = g_strdup(activity);
    cv_uplink_tell(&stint->uplink,
                   json_pack("{ss so}", "type", "activity", "text", cv_json_text(activity)));
}

static void on_trip_done(const GError *error, void *user)
{
    CvStint *stint = user;

    stint->trip_error = error ? g_error_copy(error) : NULL;
    cv_soon_schedule(&stint->step);
}

static void send_courier(CvStint *stint, CvTripKind kind, StintState state)
{
    stint->state = state;
    cv_courier_send(stint->courier, kind,
                    stint->understudy ? cv_task_worktree(task_of(stint)) : NULL, on_trip_done,
                    stint);
}

/* `error` is this worker's own. The task's has gone to the session as an event. */
static void report(CvStint *stint, const GError *error)
{
    if (!stint->is_cut)
        cv_workshop_log(stint->shop, "%s %s%s", stint->label, error ? "failed: " : "ended its turn",
                        error ? error->message : "");
    cv_uplink_tell(&stint->uplink,
                   json_pack("{ss so*}", "type", "done", "error", cv_error_encode(error)));
    stint->state = STINT_AWAITING_DISMISSAL;
    cv_soon_schedule(&stint->step);
}

static void begin_turn(CvStint *stint)
{
    CvUnderstudyOptions options = {.shop = stint->shop,
                                   .agent = stint->agent,
                                   .uplink = &stint->uplink,
                                   .courier = stint->courier,
                                   .wake = &stint->step};
    g_autoptr(GError) error = g_steal_pointer(&stint->trip_error);

    g_prefix_error(&error, "its worktree could not be made on the worker %s: ", stint->shop->name);
    if (error && cv_error_code_of(error) != CV_ERROR_CANCELLED)
        *error = (GError){CV_ERROR, CV_ERROR_WORKTREE, error->message};
    if (!error && !stint->is_cut)
        stint->understudy = cv_understudy_start(&options, stint->job, &error);
    if (!stint->understudy) {
        report(stint, error);
        return;
    }
    stint->state = STINT_AWAITING_TURN;
    /* It holds the whole conversation, of which the understudy now has its own copy. */
    json_object_clear(stint->job);
    for (size_t i = 0; i < json_array_size(stint->early); i++)
        cv_understudy_receive(stint->understudy, json_array_get(stint->early, i));
}

/* Two attempts at one task never work side by side. */
static void await_predecessor(CvStint *stint)
{
    CvStint *earlier =
        g_hash_table_lookup(stint->shop->stints, cv_member_text(stint->job, "follows"));
    bool is_at_work = earlier && earlier->understudy && !earlier->successor;

    stint->has_predecessor = is_at_work;
    stint->state = STINT_AWAITING_PREDECESSOR;
    cv_soon_schedule(&stint->step);
    if (!is_at_work)
        return;
    earlier->successor = stint;
    cv_tether_cut(earlier->tether, "it has begun another attempt");
}

static void take_job(CvStint *stint)
{
    stint->label =
        g_strdup_printf("%s %s", stint->agent->config->name, cv_member_text(stint->job, "task"));
    cv_workshop_log(stint->shop, "%s begins: %s", stint->label,
                    cv_member_text(stint->job, "title"));
    if (stint->courier)
        send_courier(stint, CV_TRIP_FETCH, STINT_AWAITING_FETCH);
    else
        begin_turn(stint);
}

static void after_turn(CvStint *stint)
{
    if (stint->courier && cv_worktree_exists(cv_task_worktree(task_of(stint))))
        send_courier(stint, CV_TRIP_PUSH, STINT_AWAITING_PUSH);
    else
        report(stint, NULL);
}

/* Work that has not reached the session is never removed. */
static void after_push(CvStint *stint)
{
    g_autoptr(GError) error = g_steal_pointer(&stint->trip_error);
    const char *path = cv_task_worktree(task_of(stint))->path;

    if (!error && cv_worktree_has_leftovers(cv_task_worktree(task_of(stint)))) {
        report(stint, NULL);
        return;
    }
    if (!error) {
        send_courier(stint, CV_TRIP_REMOVE, STINT_AWAITING_REMOVAL);
        return;
    }
    if (stint->is_cut) {
        cv_workshop_log(stint->shop, "%s leaves its work in %s", stint->label, path);
        g_hash_table_insert(stint->shop->leftovers, g_strdup(stint->attempt),
                            cv_worktree_copy(cv_task_worktree(task_of(stint))));
    }
    g_prefix_error(&error,
                   "its work did not join its worktree, and stays in %s on the worker %s: ", path,
                   stint->shop->name);
    report(stint, error);
}

static void after_removal(CvStint *stint)
{
    g_autoptr(GError) error = g_steal_pointer(&stint->trip_error);

    if (error) {
        g_autoptr(CvEvent) remark = cv_event_new(CV_EVENT_NOTE);

        remark->note = g_strdup_printf("on the worker %s, %s", stint->shop->name, error->message);
        remark->facts = json_pack("{sb}", "is_on_receipt", true);
        cv_uplink_tell(&stint->uplink, cv_event_pack(remark));
    }
    report(stint, NULL);
}

static void move_on(CvStint *stint)
{
    switch (stint->state) {
    case STINT_AWAITING_JOB:
        if (stint->is_cut)
            report(stint, NULL);
        else if (stint->job)
            await_predecessor(stint);
        break;
    case STINT_AWAITING_PREDECESSOR:
        if (!stint->has_predecessor)
            take_job(stint);
        break;
    case STINT_AWAITING_FETCH:
        begin_turn(stint);
        break;
    case STINT_AWAITING_TURN:
        if (cv_understudy_has_ended(stint->understudy))
            after_turn(stint);
        break;
    case STINT_AWAITING_PUSH:
        after_push(stint);
        break;
    case STINT_AWAITING_REMOVAL:
        after_removal(stint);
        break;
    case STINT_AWAITING_DISMISSAL:
        if (stint->is_cut && cv_uplink_is_idle(&stint->uplink))
            stint->state = STINT_OVER;
        break;
    case STINT_OVER:
        break;
    }
}

static void advance(void *user)
{
    CvStint *stint = user;

    if (!stint->courier || cv_courier_is_idle(stint->courier))
        move_on(stint);
    stint->on_change(stint, stint->user);
}

CvStint *cv_stint_new(CvWorkshop *shop, const CvStintTicket *ticket, CvStintFn on_change,
                      void *user)
{
    static const CvTetherHandler handler = {on_message, on_cut, send_activity};
    CvStint *stint = g_new(CvStint, 1);

    *stint = (CvStint){.shop = shop,
                       .attempt = g_strdup(ticket->attempt),
                       .handle = g_strdup(ticket->handle),
                       .agent = ticket->agent,
                       .on_change = on_change,
                       .user = user,
                       .early = json_array()};
    stint->tether = cv_tether_new(&(CvTetherOptions){.bus = shop->bus,
                                                     .loop = shop->tools.loop,
                                                     .attempt = ticket->attempt,
                                                     .peer = ticket->session,
                                                     .lease_ms = ticket->lease_ms,
                                                     .is_of_worker = true,
                                                     .handler = &handler,
                                                     .user = stint});
    cv_soon_init(&stint->step, shop->tools.loop, advance, stint);
    cv_uplink_init(&stint->uplink, stint->tether, &stint->step);
    if (ticket->needs_repository)
        stint->courier = cv_courier_new(&stint->uplink, shop->site.repository);
    cv_uplink_tell(&stint->uplink,
                   json_pack("{ss so}", "type", "hello", "name", cv_json_text(shop->name)));
    return stint;
}

const char *cv_stint_attempt(const CvStint *stint)
{
    return stint->attempt;
}

const CvAgent *cv_stint_agent(const CvStint *stint)
{
    return stint->agent;
}

bool cv_stint_is_busy(const CvStint *stint)
{
    return stint->state < STINT_AWAITING_DISMISSAL && stint->uplink.held == 0;
}

bool cv_stint_is_over(const CvStint *stint)
{
    return stint->state == STINT_OVER;
}

/* From here on the session answers for the turn, and offers it again if need be. */
static void remove_ticket(CvStint *stint)
{
    g_autofree char *handle = g_steal_pointer(&stint->handle);

    stint->is_answered = true;
    cv_queue_remove(stint->shop->bus, handle);
}

void cv_stint_receive(CvStint *stint, const CvPacket *packet, const json_t *header)
{
    if (cv_json_text_is(header, "from", cv_tether_peer(stint->tether)))
        remove_ticket(stint);
    cv_tether_receive(stint->tether, packet, header);
}

void cv_stint_note_ticket(CvStint *stint, const char *handle)
{
    if (stint->is_answered) {
        cv_queue_remove(stint->shop->bus, handle);
    } else if (handle) {
        g_free(stint->handle);
        stint->handle = g_strdup(handle);
    }
}

void cv_stint_note_absence(CvStint *stint)
{
    if (stint->is_answered)
        return;
    remove_ticket(stint);
    cv_tether_cut(stint->tether, "it is not there");
}

void cv_stint_abandon(CvStint *stint)
{
    if (!stint->is_cut && stint->state < STINT_AWAITING_DISMISSAL)
        cut(stint, "the worker is leaving");
}

void cv_stint_free(CvStint *stint)
{
    if (stint->successor) {
        stint->successor->has_predecessor = false;
        cv_soon_schedule(&stint->successor->step);
    }
    cv_soon_cancel(&stint->step);
    cv_understudy_free(stint->understudy);
    cv_courier_free(stint->courier);
    cv_tether_free(stint->tether);
    json_decref(stint->job);
    json_decref(stint->early);
    g_free(stint->attempt);
    g_free(stint->handle);
    g_free(stint->label);
    g_free(stint->activity);
    g_free(stint);
}
