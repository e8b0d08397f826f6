#include "runtime/session/session.h"

#include "git/trash.h"
#include "runtime/external/external_root.h"
#include "runtime/session/controls.h"
#include "runtime/session/resume.h"
#include "runtime/session/runners.h"
#include "runtime/session/turn_queue.h"
#include "runtime/task/hooks.h"
#include "runtime/task/lifecycle.h"
#include "runtime/task/overview.h"
#include "runtime/task/progress.h"
#include "runtime/task/questions.h"
#include "runtime/task/tree.h"
#include "runtime/task/worktree.h"
#include "runtime/tools/each_runner.h"
#include "runtime/tools/handoff.h"
#include "runtime/tools/task_tools.h"
#include "runtime/tools/tool_offer.h"
#include "runtime/tools/worktree_merge.h"
#include "tools/mcp/pool.h"

enum {
    /* How long the end of a session may take to delete the files of removed worktrees. */
    TRASH_MS = 5000,
    HURRIED_TRASH_MS = 300,
};

typedef enum {
    SESSION_IDLE,
    SESSION_IN_TURN,
    SESSION_IN_LAST_HOOKS,
    SESSION_CLOSING,
    SESSION_FINISHED,
} SessionState;

struct CvSession {
    CvStore *own_store;
    CvServices services;
    CvTree tree;
    SessionState state;
    GQueue controls; /* of CvCommand */
    CvTurnQueue turns;
    CvAgent each_root; /* the root of a session with `each` */
    CvAsking asking;   /* while it is attended */
    size_t merges;     /* how many of the user's merges are under way */
    bool puts_off_finish;
    CvExternalRoot *external_root; /* the root of a served session, or NULL */
    bool wants_finish;
    bool wants_abort;
    bool wants_suspension;
    bool steers_with_message; /* its first message steers the resumed work, and does not queue */
    bool ends_old_turn;       /* the root is only winding up what an earlier process was ending */
    GError *store_failure;
    bool is_failure_told; /* the store's failure was reported as a turn's error */
    CvTaskWatch root_watch;
    CvSoon step;
    CvSoon servers_stopped;
    CvSoon trash_emptied;
    CvSoon closed;
};

static void on_closed(void *user)
{
    CvSession *session = user;

    session->state = SESSION_FINISHED;
    if (session->tree.dispatch)
        session->tree.dispatch->close(session->tree.dispatch);
    g_clear_pointer(&session->services.models.http, cv_http_free);
}

static void on_trash_emptied(void *user)
{
    CvSession *session = user;
    CvEvent *record = cv_task_new_record(session->tree.root, CV_EVENT_SESSION_FINISHED);

    record->usage.total = session->tree.total;
    cv_journal_append(session->tree.journal, record);
    cv_journal_wait(session->tree.journal, &session->closed);
}

static void on_servers_stopped(void *user)
{
    CvSession *session = user;

    cv_trash_empty(&session->tree.worktrees, session->tree.is_hurried ? HURRIED_TRASH_MS : TRASH_MS,
                   &session->trash_emptied);
}

static void close_session(CvSession *session)
{
    session->state = SESSION_CLOSING;
    cv_mcp_pool_close(session->tree.tools.servers, &session->servers_stopped);
}

static void run_last_hooks(CvSession *session)
{
    CvTask *root = session->tree.root;

    if (session->state != SESSION_IN_LAST_HOOKS && root->lifecycle.runner)
        cv_task_notify(root, CV_STAGE_SESSION_END, NULL, "{ss}", "reason", "stream_ended");
    session->state = SESSION_IN_LAST_HOOKS;
    if (session->wants_abort) {
        cv_task_hurry_hooks(root);
        for (guint i = 0; i < session->tree.tasks->len; i++)
            cv_task_cancel_merge(session->tree.tasks->pdata[i]);
    }
    if (!cv_task_await_hooks(root, &session->step) && session->merges == 0)
        close_session(session);
}

static void switch_agent(CvTree *tree, const char *name)
{
    const CvAgent *agent = name ? cv_roster_find(tree->roster, name) : NULL;

    if (agent && agent->is_prepared)
        cv_task_switch_agent(tree->root, agent, "command");
    else
        cv_task_tell_user(tree->root, "there is no such agent in this session");
    cv_overview_refresh(tree);
}

static void compact(CvTask *root)
{
    if (root->agent->kind == CV_AGENT_MODEL)
        cv_task_begin(root, (CvTurn){.kind = CV_TURN_COMPACTION});
    else
        cv_task_tell_user(root, "a coding CLI compacts its own history");
}

static void take_turn(CvSession *session)
{
    g_autoptr(CvCommand) command = g_queue_pop_head(&session->turns.commands);
    CvTask *root = session->tree.root;
    bool starts_each = root->agent == &session->each_root && root->children->len == 0 &&
                       command->type == CV_COMMAND_MESSAGE;

    if (session->tree.root_refusal && !starts_each)
        cv_task_tell_user(root, session->tree.root_refusal);
    else if (command->type == CV_COMMAND_SWITCH)
        switch_agent(&session->tree, command->text);
    else if (command->type == CV_COMMAND_COMPACT)
        compact(root);
    else
        cv_task_begin(root, (CvTurn){.message = command->text});
}

/* A message to a task that has ended sets the root to work too. */
static void follow_root(CvSession *session)
{
    if (session->state != SESSION_IDLE || session->tree.root->lifecycle.phase == CV_PHASE_IDLE)
        return;
    session->state = SESSION_IN_TURN;
    cv_task_watch(session->tree.root, &session->root_watch);
}

static bool is_closing(const CvSession *session)
{
    return session->wants_abort || session->state > SESSION_IN_TURN;
}

static void refuse(CvSession *session, const CvCommand *command)
{
    g_autoptr(GError) error = NULL;

    cv_fail(&error, "the session is ending; try again once it has");
    if (command->reply)
        cv_controls_reply(&session->tree, command->reply, NULL, error);
}

typedef struct {
    CvSession *session;
    CvResponder *reply;
} Merge;

static void on_merged(const char *report, bool has_failed, void *user)
{
    g_autofree Merge *merge = user;
    g_autoptr(GError) error = NULL;

    if (has_failed)
        cv_fail(&error, "%s", report);
    cv_controls_reply(&merge->session->tree, merge->reply, report, error);
    merge->session->merges--;
    cv_soon_schedule(&merge->session->step);
}

static void start_merge(CvSession *session, const CvCommand *command)
{
    Merge merge = {session, command->reply};

    session->merges++;
    cv_merge_task(session->tree.root, command->task_id ? command->task_id : "root", command->text,
                  on_merged, g_memdup2(&merge, sizeof merge));
}

static bool take_command(CvSession *session)
{
    if (!is_closing(session) && session->state == SESSION_IDLE &&
        session->turns.commands.length > 0) {
        take_turn(session);
        return true;
    }

    g_autoptr(CvCommand) control = g_queue_pop_head(&session->controls);

    if (!control)
        return false;
    if (is_closing(session))
        refuse(session, control);
    else if (control->type == CV_COMMAND_MERGE)
        start_merge(session, control);
    else
        cv_controls_apply(&session->tree, control, &session->turns.commands);
    return true;
}

static void admit_host(CvSession *session)
{
    if (!session->external_root || is_closing(session))
        return;
    cv_external_root_wake_root(session->external_root);
    follow_root(session);
}

/* A suspension keeps the queued turns for the process that resumes the session. */
static void record_turns(CvSession *session)
{
    if (session->state > SESSION_IN_TURN)
        return;
    if (session->wants_abort && !session->wants_suspension)
        g_queue_clear_full(&session->turns.commands, cv_command_free);
    cv_turn_queue_record(&session->turns, session->tree.root);
}

static void advance(void *user)
{
    CvSession *session = user;

    while (take_command(session))
        follow_root(session);
    record_turns(session);
    admit_host(session);
    switch (session->state) {
    case SESSION_IDLE:
        if ((session->wants_finish && !session->puts_off_finish) || session->wants_abort)
            run_last_hooks(session);
        break;
    case SESSION_IN_LAST_HOOKS:
        run_last_hooks(session);
        break;
    case SESSION_IN_TURN:
        session->tree.is_hurried = session->wants_abort || session->wants_suspension;
        if (session->wants_suspension)
            cv_task_suspend(session->tree.root);
        else if (session->wants_abort)
            cv_task_stop(session->tree.root);
        break;
    case SESSION_CLOSING:
    case SESSION_FINISHED:
        break;
    }
}

/* With nobody to ask, messages queued behind a failed turn are dropped, as they depend on it. */
static bool drops_queued_turns(const CvSession *session)
{
    if (session->ends_old_turn || session->wants_suspension)
        return false;
    return session->tree.root->status != CV_STATUS_COMPLETED &&
           session->tree.asking == CV_ASKING_NOBODY;
}

static void on_turn_ended(void *user)
{
    CvSession *session = user;

    if (drops_queued_turns(session))
        g_queue_clear_full(&session->turns.commands, cv_command_free);
    session->ends_old_turn = false;
    if (session->turns.commands.length == 0 && !session->wants_abort)
        cv_task_notify(session->tree.root, CV_STAGE_IDLE, NULL, "{}");
    session->state = SESSION_IDLE;
    cv_soon_schedule(&session->step);
}

/* Work that cannot be recorded must not go on. */
static void on_store_failure(const GError *error, void *user)
{
    CvSession *session = user;
    CvTask *root = session->tree.root;

    session->wants_abort = true;
    session->store_failure = g_error_copy(error);
    session->is_failure_told = cv_task_is_working(root) && !cv_task_is_ending(root);
    cv_task_fail(root, error);
    cv_soon_schedule(&session->step);
}

static const CvAgent *make_root_agent(CvSession *session, const CvSessionOptions *options)
{
    if (options->each) {
        /* The agent's hooks are for its tasks. The root only borrows the agent's name. */
        session->each_root = *options->root;
        session->each_root.hooks = NULL;
        return &session->each_root;
    }
    if (!options->is_served)
        return options->root;
    session->external_root = cv_external_root_new(options->root);
    return cv_external_root_agent(session->external_root);
}

static void attach_root(CvSession *session, const CvSessionOptions *options)
{
    CvTree *tree = &session->tree;

    if (options->each) {
        tree->max_tasks += options->each->len;
        tree->root_refusal = "a session of --each has no root to talk to; tell one of its tasks";
        cv_task_set_runner(tree->root, cv_each_runner_new(tree->root, options->each));
    } else if (options->is_served) {
        tree->root_refusal =
            "the root of this session is an MCP host; tell that, or one of its tasks";
        cv_external_root_attach(session->external_root, tree->root, &session->step);
    }
}

static void narrow_tool_offer(const CvSession *session, const CvSessionOptions *options)
{
    CvOfferSetting setting = {.roster = options->roster,
                              .has_repository = session->tree.worktrees.repository != NULL,
                              .has_user = options->asking != CV_ASKING_NOBODY};

    cv_tool_offer_narrow_team(options->root->config->team, setting);
    if (session->external_root)
        cv_tool_offer_narrow(cv_external_root_agent(session->external_root), setting);
}

static void open_session(CvSession *session, const CvSessionOptions *options)
{
    CvTree *tree = &session->tree;
    g_auto(CvRestoration) restoration = cv_restore(tree, options->stored->reader);

    cv_task_note_details(tree->root, CV_EVENT_SESSION_OPENED,
                         cv_tree_mask_object(tree, options->opening));
    cv_overview_refresh(tree);
    cv_merge_recover_checkout(tree);
    cv_resume(&restoration, options->retries_failed);
    cv_turn_queue_restore(&session->turns, restoration.queue);
    follow_root(session);
    session->steers_with_message = session->state == SESSION_IN_TURN;
    session->ends_old_turn = cv_task_is_ending(tree->root);
    cv_soon_schedule(&session->step);
}

CvSession *cv_session_new(uv_loop_t *loop, const CvSessionOptions *options)
{
    CvSession *session = g_new(CvSession, 1);
    CvServices *services = &session->services;
    CvStore *store = options->store ? options->store : cv_store_new(loop, options->stored->writer);
    uint64_t stored = cv_database_last_number(options->stored->reader);

    *session = (CvSession){.own_store = options->store ? NULL : store,
                           .asking = options->asking,
                           .root_watch = {on_turn_ended, session}};
    cv_services_init(services, loop, options->directory, options->secrets, options->limits);
    services->limiters = cv_limiters_new(loop, services->slots.free + 1); /* and the root */
    services->tool_socket_type = options->tool_socket_type;
    cv_tree_init(
        &session->tree,
        &(CvTreeOptions){.services = services,
                         .session_id = options->stored->id,
                         .roster = options->roster,
                         .root = make_root_agent(session, options),
                         .policy = options->policy,
                         .store = store,
                         .journal = cv_journal_new(loop, store, stored, on_store_failure, session),
                         .new_runner = cv_runner_new,
                         .fork = cv_task_tools_fork,
                         .stored_output = options->stored->reader,
                         .budget = options->budget,
                         .max_tasks = options->limits.max_tasks,
                         .asking = options->asking,
                         .dispatch = options->dispatch});
    attach_root(session, options);
    cv_soon_init(&session->step, loop, advance, session);
    cv_soon_init(&session->servers_stopped, loop, on_servers_stopped, session);
    cv_soon_init(&session->trash_emptied, loop, on_trash_emptied, session);
    cv_soon_init(&session->closed, loop, on_closed, session);
    if (options->dispatch)
        options->dispatch->open(options->dispatch, &session->tree);
    narrow_tool_offer(session, options);
    open_session(session, options);
    return session;
}

CvFeed *cv_session_subscribe(CvSession *session, CvListener *listener)
{
    return cv_journal_subscribe(session->tree.journal, listener);
}

void cv_session_tap(CvSession *session, CvListener *listener)
{
    cv_journal_tap(session->tree.journal, listener);
}

void cv_session_repeat_open_text(const CvSession *session, CvListener *listener)
{
    cv_task_repeat_open_text(session->tree.root, listener);
    for (guint i = 0; i < session->tree.tasks->len; i++)
        cv_task_repeat_open_text(session->tree.tasks->pdata[i], listener);
}

void cv_session_set_attended(CvSession *session, bool is_attended)
{
    session->puts_off_finish = is_attended;
    session->tree.asking = is_attended ? session->asking : CV_ASKING_NOBODY;
    if (!is_attended)
        cv_questions_decline_all(&session->tree.questions);
    cv_soon_schedule(&session->step);
}

/* Replies that a command was taken. A command that changes nothing carries the reply, so that it
 * comes in order, and is a refusal if the session is ending by then. */
static void acknowledge(CvSession *session, CvResponder *reply)
{
    CvCommand nothing = {.type = CV_COMMAND_DESCRIBE, .reply = reply};

    if (reply)
        g_queue_push_tail(&session->controls, cv_command_copy(nothing));
}

void cv_session_send(CvSession *session, CvCommand command)
{
    if (command.type == CV_COMMAND_MESSAGE && session->steers_with_message &&
        session->turns.commands.length == 0 && !cv_task_is_ending(session->tree.root))
        command.type = CV_COMMAND_INPUT;
    session->steers_with_message = false;
    switch (command.type) {
    case CV_COMMAND_MESSAGE:
    case CV_COMMAND_SWITCH:
    case CV_COMMAND_COMPACT:
        g_queue_push_tail(&session->turns.commands, cv_command_copy(command));
        acknowledge(session, command.reply);
        break;
    case CV_COMMAND_FINISH:
        session->wants_finish = true;
        acknowledge(session, command.reply);
        break;
    case CV_COMMAND_ABORT:
    case CV_COMMAND_SUSPEND:
        session->wants_abort = true;
        session->wants_suspension |= command.type == CV_COMMAND_SUSPEND;
        cv_controls_reply(&session->tree, command.reply, NULL, NULL);
        break;
    default:
        g_queue_push_tail(&session->controls, cv_command_copy(command));
        break;
    }
    cv_soon_schedule(&session->step);
}

CvExternalAgent *cv_session_external_agent(const CvSession *session)
{
    return cv_external_root_client(session->external_root);
}

bool cv_session_is_finished(const CvSession *session)
{
    return session->state == SESSION_FINISHED;
}

const GError *cv_session_store_failure(const CvSession *session)
{
    return session->store_failure;
}

const GError *cv_session_untold_failure(const CvSession *session)
{
    return session->is_failure_told ? NULL : session->store_failure;
}

void cv_session_free(CvSession *session)
{
    uv_loop_t *loop = session->step.loop;

    g_assert(cv_session_is_finished(session));
    while (cv_loop_has_scheduled(loop) || session->tree.store->is_busy(session->tree.store))
        uv_run(loop, cv_loop_has_scheduled(loop) ? UV_RUN_NOWAIT : UV_RUN_ONCE);
    cv_mcp_pool_free(session->tree.tools.servers);
    cv_tree_clear(&session->tree);
    cv_limiters_free(session->services.limiters);
    cv_external_root_free(session->external_root);
    cv_journal_free(session->tree.journal);
    cv_turn_queue_clear(&session->turns);
    g_clear_error(&session->store_failure);
    g_queue_clear_full(&session->controls, cv_command_free);
    if (session->own_store)
        session->own_store->free(session->own_store);
    g_free(session);
}
