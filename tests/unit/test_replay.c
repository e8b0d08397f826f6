/* A session's live state equals the state that is replayed from its store, at every record.
 *
 * The linker sends every call of cv_task_apply through this file, which describes the whole tree
 * after each live record. Each prefix of the stored records is then restored into a new tree, and
 * that tree must have the same description. */
#include <glib/gstdio.h>
#include <string.h>

#include "cli/setup/setup.h"
#include "core/value_codec.h"
#include "runtime/session/restore.h"
#include "runtime/session/session.h"
#include "runtime/task/answer.h"
#include "runtime/task/apply.h"
#include "runtime/task/inbox.h"
#include "runtime/task/tree.h"
#include "suite.h"

enum {
    SEEDS = 24,
    COMMANDS_PER_RUN = 6,
    MAX_TURNS_PER_COMMAND = 14,
};

static const char team[] =
    "permissions: {deny: [edit_file]}\n"
    "agents:\n"
    "  lead: {model: scripted/script.yaml, sub_agents: [worker], handoffs: [worker],\n"
    "         toolsets: [{type: background_agents}]}\n"
    "  worker: {model: scripted/script.yaml, toolsets: [{type: filesystem}]}\n";

static const char script[] =
    "lead:\n"
    "- when: start\n"
    "  steps:\n"
    "  - call:\n"
    "    - run_background_agent: {agent: worker, task: write, max_tokens: 900000}\n"
    "    - run_background_agent: {agent: worker, task: break}\n"
    "    - transfer_task: {agent: worker, task: write, expected_output: a word}\n"
    "  - call: [wait_background_agents: {}]\n"
    "  - say: finished\n"
    "- steps: [say: noted]\n"
    "worker:\n"
    "- when: write\n"
    "  steps:\n"
    "  - say: writing\n"
    "    call: [write_file: {path: file, content: x}]\n"
    "  - call: [read_file: {path: file},\n"
    "           edit_file: {path: file, edits: [{oldText: x, newText: y}]}]\n"
    "  - say: wrote\n"
    "- when: break\n"
    "  steps: [{say: half, fail: broken}]\n"
    "- steps: [say: noted]\n";

static const CvLimits limits = {.tokens = 1e9};

/* The description of the live tree after each record, by the record's number less one. */
static GPtrArray *live_states;
static const CvTree *live_tree;

static json_t *describe_inbox(const CvTask *task)
{
    json_t *posts = json_array();

    for (const GList *link = task->inbox.unread.head; link; link = link->next) {
        const CvPost *post = link->data;

        json_array_append_new(posts, json_pack("[I s]", (json_int_t)post->id, post->text));
    }
    return posts;
}

/* This leaves out time, which replay takes from the records' times, and the text of a reply that is
 * still arriving. A status is recorded only for a child, and a stop shows in the outcome. */
static json_t *describe_task(const CvTask *task)
{
    bool is_open = task->replay.is_open;
    bool has_status = is_open && task->parent && task->lifecycle.outcome == CV_STATUS_COMPLETED;
    const CvBudget *budget = task->account.own;
    json_t *result = cv_result_encode(task->result);
    json_t *state = json_pack(
        "{ss? ss sb ss? ss so ss? ss% so so ss? s[III] so sO? sf}", "id", task->id, "agent",
        task->agent->config->name, "is_open", is_open, "status",
        has_status ? cv_status_name(task->status) : NULL, "outcome",
        cv_status_name(task->lifecycle.outcome), "result", result, "output", task->result->output,
        "transcript", cv_transcript_all(&task->transcript), is_open ? task->transcript.settled : 0,
        "context", cv_context_encode(task->context), "inbox", describe_inbox(task), "unread_text",
        task->replay.unread_text, "history", (json_int_t)task->replay.first_record,
        (json_int_t)task->replay.span.first, (json_int_t)task->replay.span.last, "answer",
        cv_answer_state_encode(&task->answer), "file_versions", task->file_versions, "spent",
        budget ? budget->spent.tokens : 0.0);

    g_assert_nonnull(state);
    json_object_del(result, "runtime_ms");
    return state;
}

static char *describe(const CvTree *tree)
{
    g_autoptr(json_t) state =
        json_pack("[o o]", cv_usage_encode(&tree->total), describe_task(tree->root));

    for (guint i = 0; i < tree->tasks->len; i++)
        json_array_append_new(state, describe_task(tree->tasks->pdata[i]));
    return cv_json_dump(state);
}

__typeof__(cv_task_apply) __real_cv_task_apply;
__typeof__(cv_task_apply) __wrap_cv_task_apply;

void __wrap_cv_task_apply(CvTask *task, const CvEvent *record)
{
    __real_cv_task_apply(task, record);
    if (record->number <= live_states->len)
        return; /* It is being replayed. */
    g_assert_cmpuint(record->number, ==, live_states->len + 1);
    live_tree = task->tree;
    g_ptr_array_add(live_states, describe(live_tree));
}

typedef struct {
    uv_loop_t *loop;
    char *directory;
    CvSetup setup;
    GRand *random;
    bool seen[CV_EVENT_TYPE_COUNT];
} World;

static char *path_in(const World *world, const char *name)
{
    return g_build_filename(world->directory, name, NULL);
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

static void remove_directory(const char *path)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);

    for (const char *name; (name = g_dir_read_name(directory));) {
        g_autofree char *file = g_build_filename(path, name, NULL);

        g_remove(file);
    }
    g_remove(path);
}

static CvStoredSession open_store(const World *world)
{
    g_autofree char *name = g_uuid_string_random();
    g_autofree char *path = path_in(world, name);

    g_assert_true(cv_database_create(path, NULL));
    return (CvStoredSession){.id = "session",
                             .writer = cv_database_open(path, "session", true, NULL),
                             .reader = cv_database_open(path, "session", false, NULL)};
}

static void close_store(CvStoredSession *stored)
{
    cv_database_close(stored->reader);
    cv_database_close(stored->writer);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvStoredSession, close_store)

static bool keep_record(CvEvent *record, void *records)
{
    g_ptr_array_add(records, cv_event_ref(record));
    return true;
}

static GPtrArray *read_records(const CvStoredSession *stored, CvRecordQuery query)
{
    GPtrArray *records = cv_event_array_new();

    g_assert_true(cv_database_scan(stored->reader, query, keep_record, records, NULL));
    return records;
}

static void copy_records(const CvStoredSession *from, CvStoredSession *to, uint64_t last)
{
    CvRecordQuery query = {.first = cv_database_last_number(to->reader) + 1, .last = last};
    g_autoptr(GPtrArray) records = read_records(from, query);

    g_assert_true(cv_database_append(to->writer, records, NULL));
}

static CvCommand choose_command(const World *world)
{
    static const CvCommand commands[] = {
        {.type = CV_COMMAND_INPUT, .text = "more\n"},
        {.type = CV_COMMAND_INPUT, .text = "more"},
        {.type = CV_COMMAND_INPUT, .text = "write again"},
        {.type = CV_COMMAND_INPUT, .text = "\nyet more"},
        {.type = CV_COMMAND_STOP},
        {.type = CV_COMMAND_INTERRUPT},
        {.type = CV_COMMAND_MESSAGE, .text = "next"},
        {.type = CV_COMMAND_COMPACT},
        {.type = CV_COMMAND_SWITCH, .text = "worker"},
    };
    CvCommand command = commands[g_rand_int_range(world->random, 0, G_N_ELEMENTS(commands))];
    int index = g_rand_int_range(world->random, 0, (int)live_tree->tasks->len + 1);

    if (index > 0 && (command.type == CV_COMMAND_INPUT || command.type == CV_COMMAND_STOP))
        command.task_id = ((const CvTask *)live_tree->tasks->pdata[index - 1])->id;
    return command;
}

/* A turn that only waits for a thread does not count, so that a seed does much the same each run.
 */
static void turn_loop(const World *world, int turns)
{
    for (; turns > 0; turns--) {
        uv_run(world->loop, UV_RUN_NOWAIT);
        while (
            (world->loop->active_reqs.count > 0 || live_tree->store->is_busy(live_tree->store)) &&
            !cv_loop_has_scheduled(world->loop))
            uv_run(world->loop, UV_RUN_ONCE);
    }
}

/* Starts or resumes a session, and sends it random commands at random moments. */
static void run_session(const World *world, CvStoredSession *stored, CvCommandType ending)
{
    const CvSetup *setup = &world->setup;
    g_autoptr(json_t) opening = json_object();
    CvSessionOptions options = {.roster = setup->roster,
                                .root = setup->root,
                                .policy = setup->policy,
                                .secrets = setup->secrets,
                                .directory = setup->directory,
                                .budget = limits,
                                .stored = stored,
                                .opening = opening,
                                .retries_failed = true,
                                .limits = {.max_parallel = 2, .max_tasks = 10}};
    bool is_new = live_states->len == 0;
    CvSession *session = cv_session_new(world->loop, &options);

    if (is_new)
        cv_session_send(session, (CvCommand){.type = CV_COMMAND_MESSAGE, .text = "start"});
    for (int i = 0; i < COMMANDS_PER_RUN; i++) {
        turn_loop(world, g_rand_int_range(world->random, 0, MAX_TURNS_PER_COMMAND));
        cv_session_send(session, choose_command(world));
    }
    cv_session_send(session, (CvCommand){.type = ending});
    while (!cv_session_is_finished(session))
        uv_run(world->loop, cv_loop_has_scheduled(world->loop) ? UV_RUN_NOWAIT : UV_RUN_ONCE);
    cv_session_free(session);
}

static char *describe_replay(const World *world, const CvStoredSession *stored)
{
    const CvSetup *setup = &world->setup;
    CvServices services = {
        .tools = {.loop = world->loop, .directory = setup->directory, .secrets = setup->secrets},
        .limiters = cv_limiters_new(world->loop, 1)};
    CvTree tree;

    cv_tree_init(&tree, &(CvTreeOptions){.services = &services,
                                         .roster = setup->roster,
                                         .root = setup->root,
                                         .policy = setup->policy,
                                         .budget = limits});

    CvRestoration restoration = cv_restore(&tree, stored->reader);
    char *state = describe(&tree);

    cv_restoration_clear(&restoration);
    cv_tree_clear(&tree);
    cv_limiters_free(services.limiters);
    return state;
}

static void check_records(World *world, const CvStoredSession *stored, uint64_t first)
{
    g_auto(CvStoredSession) prefix = open_store(world);
    g_autoptr(GPtrArray) records =
        read_records(stored, (CvRecordQuery){.first = first, .last = live_states->len});

    g_assert_cmpuint(records->len, ==, live_states->len - first + 1);
    for (guint i = 0; i < records->len; i++) {
        const CvEvent *record = records->pdata[i];

        copy_records(stored, &prefix, record->number);

        g_autofree char *replayed = describe_replay(world, &prefix);

        world->seen[record->type] = true;
        g_test_message("record %u: %s", (guint)record->number, cv_event_kinds[record->type].name);
        g_assert_cmpstr(replayed, ==, live_states->pdata[record->number - 1]);
    }
}

/* The second session resumes from a crash at a random record, or from a suspension. */
static void check_seed(World *world, guint32 seed)
{
    g_auto(CvStoredSession) first = open_store(world);
    g_auto(CvStoredSession) second = open_store(world);
    bool crashes = seed % 3 > 0;

    g_test_message("seed %u", seed);
    g_rand_set_seed(world->random, seed);
    g_ptr_array_set_size(live_states, 0);
    run_session(world, &first, crashes ? CV_COMMAND_FINISH : CV_COMMAND_SUSPEND);
    check_records(world, &first, 1);

    int count = (int)live_states->len;
    int kept = crashes ? g_rand_int_range(world->random, 1, count) : count;

    g_ptr_array_set_size(live_states, kept);
    copy_records(&first, &second, (uint64_t)kept);
    run_session(world, &second, CV_COMMAND_FINISH);
    check_records(world, &second, (uint64_t)kept + 1);
}

static void test_the_replayed_state_is_the_live_state_at_every_record(void)
{
    static const CvEventType expected[] = {
        CV_EVENT_TOOL_RESULT, CV_EVENT_TOOL_DENIED,   CV_EVENT_FILE_CHANGED,   CV_EVENT_USAGE,
        CV_EVENT_POSTED,      CV_EVENT_TASK_FINISHED, CV_EVENT_AGENT_SWITCHED, CV_EVENT_ENDING,
        CV_EVENT_INTERRUPTED, CV_EVENT_NOTE};
    World world = {cv_loop_new(), g_dir_make_tmp(NULL, NULL), .random = g_rand_new()};

    live_states = g_ptr_array_new_with_free_func(g_free);
    load_team(&world);
    for (guint32 seed = 0; seed < SEEDS; seed++)
        check_seed(&world, seed);
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        g_assert_true(world.seen[expected[i]]);
    g_clear_pointer(&live_states, g_ptr_array_unref);
    g_rand_free(world.random);
    cv_loop_free(world.loop);
    cv_setup_clear(&world.setup);
    remove_directory(world.directory);
    g_free(world.directory);
}

/* The compiler checks that each kind is handled, but not that it has a row. */
static void test_every_kind_of_record_has_a_row_with_its_own_name(void)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t type = 0; type < CV_EVENT_TYPE_COUNT; type++) {
        g_assert_nonnull(cv_event_kinds[type].name);
        g_assert_true(g_hash_table_add(names, (char *)cv_event_kinds[type].name));
    }
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(the_replayed_state_is_the_live_state_at_every_record),
        CV_TEST(every_kind_of_record_has_a_row_with_its_own_name),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
