#include "serve/control/follower.h"

#include <errno.h>

#include "io/json_socket.h"
#include "serve/control/codec.h"
#include "serve/control/socket.h"
#include "store/archive.h"
#include "store/feed.h"
#include "store/replay.h"

enum {
    CONNECT_PAUSE_US = 10 * 1000,
    CONNECT_TRIES = 3000,
};

struct CvFollower {
    CvListener relay; /* first, so the handle converts back */
    CvFollowerOptions options;
    CvDatabase *database;
    CvReplay replay;
    CvFeed *feed; /* makes up for missed text; NULL until it is known where history ends */
    CvJsonSocket *connection; /* NULL if the session is not live */
    GHashTable *replies;      /* by the ID of their command */
    int last_id;              /* of a command */
    CvSoon ending;
    GError *error;
};

static void relay_event(CvListener *relay, CvEvent *event)
{
    CvListener *listener = ((CvFollower *)relay)->options.listener;

    listener->on_event(listener, event);
}

static void start_feed(CvFollower *follower, uint64_t inherited)
{
    if (!follower->feed)
        follower->feed = cv_feed_new(NULL, &follower->relay, inherited, 0);
}

static bool offer(CvEvent *record, void *feed)
{
    cv_feed_offer(feed, record);
    return true;
}

static bool read_up_to(CvFollower *follower, uint64_t last)
{
    return cv_replay_advance(&follower->replay, last, offer, follower->feed, &follower->error);
}

static void finish(void *user)
{
    CvFollower *follower = user;

    start_feed(follower, CV_REPLAY_ALL);
    if (!follower->error)
        read_up_to(follower, CV_REPLAY_ALL);
    follower->options.on_end(follower->error, follower->options.user);
}

static void hang_up(void *user)
{
    CvFollower *follower = user;

    g_clear_pointer(&follower->connection, cv_json_socket_free);
    cv_soon_schedule(&follower->ending);
}

static void take_reply(CvFollower *follower, const json_t *message)
{
    void *id = GINT_TO_POINTER((int)cv_json_get_integer(message, "reply", 0));
    CvResponder *reply = g_hash_table_lookup(follower->replies, id);
    const char *complaint = cv_json_get_text(message, "error");
    g_autoptr(GError) error = NULL;

    if (complaint)
        cv_fail(&error, "%s", complaint);
    if (g_hash_table_remove(follower->replies, id))
        reply->finish(reply, cv_json_get_text(message, "text"), error);
}

/* Interned strings are never freed, so only look the ID up: the task's records have interned it. */
static void offer_delta(CvFollower *follower, CvEvent *delta)
{
    const char *task_id = g_quark_to_string(g_quark_try_string(delta->task_id));

    if ((delta->task_id && !task_id) || !g_hash_table_contains(follower->replay.tasks, task_id))
        return;
    delta->session_id = follower->options.session_id;
    delta->task_id = task_id;
    delta->agent = g_intern_string(delta->agent);
    cv_feed_offer(follower->feed, delta);
}

static void take_update(CvFollower *follower, const json_t *message)
{
    CvEvent delta = {0};

    if (cv_control_decode_delta(message, &delta))
        offer_delta(follower, &delta);
    else if (!read_up_to(follower, (uint64_t)cv_json_get_integer(message, "stored", 0)))
        hang_up(follower);
}

static void on_message(const json_t *message, const GError *error, void *user)
{
    CvFollower *follower = user;

    if (error) {
        cv_fail(&follower->error, "the session sent something unreadable: %s", error->message);
        hang_up(follower);
    } else if (!follower->feed) {
        start_feed(follower, (uint64_t)cv_json_get_integer(message, "inherited", 0));
    } else if (cv_json_get_text(message, "failure")) {
        cv_fail(&follower->error, "%s", cv_json_get_text(message, "failure"));
        hang_up(follower);
    } else if (json_object_get(message, "reply")) {
        take_reply(follower, message);
    } else {
        take_update(follower, message);
    }
}

/* Leaves `descriptor` at -1 if the session is not live. The session's lock decides, and is held
 * from a little before the socket listens until a little after. */
static bool connect_if_live(const char *id, int *descriptor, GError **error)
{
    for (int tries = 1; cv_archive_is_live(id); tries++) {
        *descriptor = cv_control_socket_connect(id);
        if (*descriptor >= 0)
            break;
        if (tries == CONNECT_TRIES)
            return cv_fail(error, "session %s is running, but cannot be reached: %s", id,
                           g_strerror(errno));
        g_usleep(CONNECT_PAUSE_US);
    }
    return true;
}

CvFollower *cv_follower_new(uv_loop_t *loop, CvFollowerOptions options, GError **error)
{
    static const CvJsonSocketHandler handler = {on_message, .on_closed = hang_up};
    g_autoptr(CvDatabase) database = cv_archive_read(options.session_id, error);
    int descriptor = -1;

    if (!database || !connect_if_live(options.session_id, &descriptor, error))
        return NULL;

    CvFollower *follower = g_new(CvFollower, 1);

    options.session_id = g_intern_string(options.session_id);
    *follower = (CvFollower){.relay = {relay_event, cv_listener_is_never_full},
                             .options = options,
                             .replay = cv_replay_start(database),
                             .replies = g_hash_table_new(NULL, NULL)};
    follower->database = g_steal_pointer(&database);
    cv_soon_init(&follower->ending, loop, finish, follower);
    if (descriptor < 0) {
        hang_up(follower);
        return follower;
    }
    follower->connection = cv_json_socket_new(loop, descriptor, handler, follower);
    cv_json_socket_send(follower->connection,
                        json_pack("{sb sb}", "watch", true, "attends", options.attends));
    return follower;
}

bool cv_follower_is_live(const CvFollower *follower)
{
    return follower->connection != NULL;
}

void cv_follower_send(CvFollower *follower, CvCommand command)
{
    int id = command.reply ? ++follower->last_id : 0;

    if (command.reply)
        g_hash_table_insert(follower->replies, GINT_TO_POINTER(id), command.reply);
    cv_json_socket_send(follower->connection, cv_control_encode_command(&command, id));
}

void cv_follower_free(CvFollower *follower)
{
    if (!follower)
        return;
    cv_soon_cancel(&follower->ending);
    cv_json_socket_free(follower->connection);
    g_clear_pointer(&follower->feed, cv_feed_free);
    cv_replay_clear(&follower->replay);
    cv_database_close(follower->database);
    g_hash_table_unref(follower->replies);
    g_clear_error(&follower->error);
    g_free(follower);
}
