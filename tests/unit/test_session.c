/* A whole session on a scripted model, with a store that commits only when the test lets it. */
#include <glib/gstdio.h>
#include <string.h>

#include "cli/setup/setup.h"
#include "runtime/session/session.h"
#include "suite.h"

static const char team[] =
    "agents:\n"
    "  lead: {model: scripted/script.yaml, sub_agents: [worker],\n"
    "         toolsets: [{type: background_agents}]}\n"
    "  worker: {model: scripted/script.yaml, toolsets: [{type: filesystem}]}\n";

static const char script[] = "lead:\n"
                             "- steps:\n"
                             "  - call:\n"
                             "    - run_background_agent: {agent: worker, task: one}\n"
                             "    - run_background_agent: {agent: worker, task: two}\n"
                             "  - call: [wait_background_agents: {}]\n"
                             "  - say: 'Got {{results.0.tasks.output}}'\n"
                             "worker:\n"
                             "- steps:\n"
                             "  - call: [write_file: {path: '{{message}}', content: x}]\n"
                             "  - say: 'wrote {{message}}'\n";

typedef struct {
    CvStore store; /* first, so the handle converts back */
    CvStore *inner;
    const GPtrArray *held; /* the commit in progress */
    CvDoneFn done;
    void *user;
    uint64_t committed;
} Gate;

typedef struct {
    CvListener listener; /* first, so the handle converts back */
    Gate gate;
    uv_loop_t *loop;
    char *directory;
    CvStoredSession *stored;
    CvSetup setup;
    CvSession *session;
    CvFeed *feed;
    GPtrArray *records;
    GString *root_text;
    bool is_full;
} World;

static void hold_commit(CvStore *store, const GPtrArray *records, CvDoneFn done, void *user)
{
    Gate *gate = (Gate *)store;

    g_assert_null(gate->held);
    gate->held = records;
    gate->done = done;
    gate->user = user;
}

static void read_through(CvStore *store, CvRecordQuery query, size_t limit, CvRecordsFn done,
                         void *user)
{
    CvStore *inner = ((Gate *)store)->inner;

    inner->read(inner, query, limit, done, user);
}

static bool is_busy(const CvStore *store)
{
    const CvStore *inner = ((const Gate *)store)->inner;

    return inner->is_busy(inner);
}

static void release_commit(Gate *gate)
{
    if (!gate->held)
        return;
    gate->committed += gate->held->len;
    gate->inner->commit(gate->inner, g_steal_pointer(&gate->held), gate->done, gate->user);
}

static void on_event(CvListener *listener, CvEvent *event)
{
    World *world = (World *)listener;

    if (event->type == CV_EVENT_TEXT && !event->task_id)
        g_string_append_len(world->root_text, event->delta.text, (gssize)event->delta.length);
    if (event->number == 0)
        return;
    g_assert_cmpuint(event->number, ==, world->records->len + 1);
    g_ptr_array_add(world->records, cv_event_ref(event));
}

static bool is_full(CvListener *listener)
{
    return ((World *)listener)->is_full;
}

static char *path_in(const World *world, const char *name)
{
    return g_build_filename(world->directory, name, NULL);
}

static bool has_file(const World *world, const char *name)
{
    g_autofree char *path = path_in(world, name);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static void load_team(World *world)
{
    g_autofree char *team_path = path_in(world, "team.yaml");
    g_autofree char *script_path = path_in(world, "script.yaml");
    g_autoptr(CvDiagnostics) diagnostics = cv_diagnostics_new();
    CvFlags flags = {.directory = world->directory, .safety = (char *)"autonomous"};

    g_assert_true(g_file_set_contents(team_path, team, -1, NULL));
    g_assert_true(g_file_set_contents(script_path, script, -1, NULL));
    cv_setup_load(&world->setup, team_path, &flags, diagnostics);
    cv_setup_prepare(&world->setup, diagnostics);
    g_assert_cmpuint(cv_diagnostics_error_count(diagnostics), ==, 0);
}

static World *world_new(void)
{
    World *world = g_new(World, 1);
    uv_loop_t *loop = cv_loop_new();
    CvStoredSession *stored = cv_archive_hold(NULL, NULL);
    g_autoptr(json_t) opening = json_object();

    *world = (World){.listener = {on_event, is_full},
                     .gate = {{hold_commit, read_through, is_busy, NULL},
                              .inner = cv_store_new(loop, stored->writer)},
                     .stored = stored,
                     .loop = loop,
                     .directory = g_dir_make_tmp(NULL, NULL),
                     .records = cv_event_array_new(),
                     .root_text = g_string_new(NULL)};
    load_team(world);

    const CvSetup *setup = &world->setup;
    CvSessionOptions options = {.roster = setup->roster,
                                .root = setup->root,
                                .policy = setup->policy,
                                .secrets = setup->secrets,
                                .directory = setup->directory,
                                .stored = stored,
                                .opening = opening,
                                .store = &world->gate.store,
                                .limits = {.max_parallel = 1, .max_tasks = 10}};

    world->session = cv_session_new(loop, &options);
    world->feed = cv_session_subscribe(world->session, &world->listener);
    cv_session_send(world->session, (CvCommand){.type = CV_COMMAND_MESSAGE, .text = "go"});
    cv_session_send(world->session, (CvCommand){.type = CV_COMMAND_FINISH});
    return world;
}

static bool has_work_in_hand(const World *world)
{
    return cv_loop_has_scheduled(world->loop) || is_busy(&world->gate.store);
}

static void world_free(World *world)
{
    static const char *const files[] = {"team.yaml", "script.yaml", "one", "two", ""};

    while (has_work_in_hand(world))
        uv_run(world->loop, UV_RUN_NOWAIT);
    cv_session_free(world->session);
    world->gate.inner->free(world->gate.inner);
    cv_archive_release(world->stored);
    cv_loop_free(world->loop);
    cv_setup_clear(&world->setup);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = path_in(world, files[i]);

        g_remove(path);
    }
    g_ptr_array_unref(world->records);
    g_string_free(world->root_text, TRUE);
    g_free(world->directory);
    g_free(world);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(World, world_free)

/* Runs until only the store can move things on. */
static void run_until_stuck(World *world)
{
    do
        uv_run(world->loop, UV_RUN_NOWAIT);
    while (has_work_in_hand(world) || world->loop->active_reqs.count > 0);
}

static void turn_once(World *world)
{
    release_commit(&world->gate);
    uv_run(world->loop, UV_RUN_NOWAIT);
}

static void run_to_the_end(World *world)
{
    while (!cv_session_is_finished(world->session) || has_work_in_hand(world))
        turn_once(world);
}

static size_t count_records(const GPtrArray *records, CvEventType type)
{
    size_t count = 0;

    for (guint i = 0; records && i < records->len; i++)
        count += ((const CvEvent *)records->pdata[i])->type == type;
    return count;
}

static bool holds_a_write(const Gate *gate)
{
    for (guint i = 0; gate->held && i < gate->held->len; i++) {
        const CvEvent *record = gate->held->pdata[i];

        if (record->type == CV_EVENT_TOOL_CALL && record->needs_sync &&
            strcmp(record->tool.call->name, "write_file") == 0)
            return true;
    }
    return false;
}

static void run_up_to_the_first_write(World *world)
{
    for (run_until_stuck(world); !holds_a_write(&world->gate); run_until_stuck(world))
        release_commit(&world->gate);
}

static void test_a_call_is_committed_before_it_runs_or_is_published(void)
{
    g_autoptr(World) world = world_new();

    run_up_to_the_first_write(world);
    g_assert_false(has_file(world, "one"));
    g_assert_cmpuint(world->records->len, ==, world->gate.committed);
    run_to_the_end(world);
    g_assert_true(has_file(world, "one"));
    g_assert_cmpstr(world->root_text->str, ==, "Got wrote one\nwrote two");
}

static void test_a_call_that_cannot_be_committed_never_runs(void)
{
    g_autoptr(World) world = world_new();
    g_autoptr(GError) error = g_error_new(CV_ERROR, CV_ERROR_FAILED, "the disk is full");

    run_up_to_the_first_write(world);
    world->gate.held = NULL;
    world->gate.done(error, world->gate.user);
    run_to_the_end(world);

    const CvEvent *turn = world->records->pdata[world->records->len - 2];

    g_assert_false(has_file(world, "one") || has_file(world, "two"));
    g_assert_cmpstr(turn->result->error->message, ==, "the disk is full");
}

static void test_a_full_listener_catches_up_on_records_and_text(void)
{
    g_autoptr(World) world = world_new();

    world->is_full = true;
    run_to_the_end(world);
    g_assert_cmpuint(world->records->len, ==, 0);
    world->is_full = false;
    cv_feed_resume(world->feed);
    run_to_the_end(world);
    g_assert_cmpuint(world->records->len, ==, world->gate.committed);
    g_assert_cmpstr(world->root_text->str, ==, "Got wrote one\nwrote two");
}

/* Turns spent waiting for a worker thread do not count, as their number varies. */
static bool abort_after(World *world, int turns)
{
    for (; turns > 0 && !cv_session_is_finished(world->session); turns--) {
        turn_once(world);
        while ((world->loop->active_reqs.count > 0 || is_busy(&world->gate.store)) &&
               !cv_loop_has_scheduled(world->loop))
            uv_run(world->loop, UV_RUN_ONCE);
    }
    cv_session_send(world->session, (CvCommand){.type = CV_COMMAND_ABORT});
    return !cv_session_is_finished(world->session);
}

static void test_aborting_at_any_step_ends_every_task_and_call_once(void)
{
    bool was_cut_short = true;

    for (int turns = 0; was_cut_short; turns++) {
        g_autoptr(World) world = world_new();
        const GPtrArray *records = world->records;

        was_cut_short = abort_after(world, turns);
        run_to_the_end(world);
        g_assert_cmpuint(count_records(records, CV_EVENT_TASK_STARTED), ==,
                         count_records(records, CV_EVENT_TASK_FINISHED));
        g_assert_cmpuint(count_records(records, CV_EVENT_TOOL_CALL), ==,
                         count_records(records, CV_EVENT_TOOL_RESULT));
        g_assert_cmpuint(count_records(records, CV_EVENT_TURN_STARTED), ==,
                         count_records(records, CV_EVENT_TURN_ENDED));
        g_assert_cmpuint(count_records(records, CV_EVENT_SESSION_FINISHED), ==, 1);
    }
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(a_call_is_committed_before_it_runs_or_is_published),
        CV_TEST(a_call_that_cannot_be_committed_never_runs),
        CV_TEST(a_full_listener_catches_up_on_records_and_text),
        CV_TEST(aborting_at_any_step_ends_every_task_and_call_once),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
