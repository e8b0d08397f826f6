#include "remote/worker/task_replica.h"

#include "core/value_codec.h"
#include "git/folder.h"
#include "runtime/session/runners.h"
#include "runtime/task/answer.h"
#include "runtime/task/inbox.h"
#include "runtime/task/lifecycle.h"
#include "runtime/task/progress.h"
#include "runtime/task/questions.h"
#include "runtime/task/worktree.h"

enum {
    /* The most copies of one task's worktree that earlier attempts may leave on this worker. */
    MAX_LEFTOVERS = 1000
};

struct CvReplica {
    CvWorkerContext *context;
    CvSessionLink session_link;
    CvTree tree;
    CvAgent idle_agent; /* of the tasks above it, which never run; it has no hooks */
    CvTask *task;
    char *session_id;
    char *task_id;
    CvTaskWatch watch;
    CvSoon settled;
    bool has_ended;
    CvSoon *wake;
};

static void on_settled(void *user)
{
    CvReplica *replica = user;

    replica->has_ended = true;
    cv_soon_schedule(replica->wake);
}

/* The task's parent and journal may have steps scheduled, and those must run first. */
static void on_end(void *user)
{
    CvReplica *replica = user;

    cv_journal_wait(replica->tree.journal, &replica->settled);
}

/* Commits to the upstream session never fail. */
static void on_store_failure(const GError *error G_GNUC_UNUSED, void *user G_GNUC_UNUSED)
{
    g_assert_not_reached();
}

/* Takes `policy`. */
static void init_tree(CvReplica *replica, CvPolicy *policy)
{
    CvWorkerContext *context = replica->context;
    CvStore *store = &replica->session_link.store;
    CvJournal *journal =
        cv_journal_new(context->services.tools.loop, store, 0, on_store_failure, NULL);

    cv_tree_init(&replica->tree, &(CvTreeOptions){.services = &context->services,
                                                  .session_id = replica->session_id,
                                                  .roster = context->roster,
                                                  .root = &replica->idle_agent,
                                                  .policy = policy,
                                                  .store = store,
                                                  .journal = journal,
                                                  .new_runner = cv_runner_new,
                                                  .fork = cv_session_link_fork,
                                                  .upstream = &replica->session_link.upstream});
}

static CvTask *add_task(CvReplica *replica, CvTask *parent, const CvAgent *agent)
{
    CvTask *task = cv_task_new_child(parent, agent, replica->task_id, "", true);

    g_ptr_array_add(replica->tree.tasks, task);
    return task;
}

/* Returns the last of a chain of idle tasks, one for each agent whose hooks guard the task. */
static CvTask *add_hook_ancestors(CvReplica *replica, const json_t *names)
{
    CvTask *last = replica->tree.root;

    for (size_t i = 0; i < json_array_size(names); i++) {
        last = add_task(replica, last, &replica->idle_agent);
        last->delegator =
            cv_roster_find(replica->context->roster, json_string_value(json_array_get(names, i)));
    }
    return last;
}

/* The name is the same for each turn of a task here, because a CLI finds its sessions by their
 * directory. Workers that share a clone get different names. */
static CvWorktree *name_copy(const CvReplica *replica, const char *title, int leftovers)
{
    const CvWorkerContext *context = replica->context;
    g_autofree char *key =
        g_strdup_printf("%s %s %d", cv_bus_mailbox(context->bus), replica->task_id, leftovers);

    return cv_worktree_new_numbered(&context->site, replica->task->agent->config->name, title,
                                    g_str_hash(key));
}

static CvWorktree *choose_copy(const CvReplica *replica, const char *title, const char *base_commit)
{
    CvWorktree *copy = name_copy(replica, title, 0);

    for (int i = 1; i < MAX_LEFTOVERS && cv_worktree_exists(copy); i++) {
        cv_worktree_free(copy);
        copy = name_copy(replica, title, i);
    }
    copy->base_commit = g_strdup(base_commit);
    return copy;
}

/* If the previous attempt was lost on this worker, the new attempt continues its work. */
static void adopt_copy(CvReplica *replica, const json_t *job, const char *base_commit)
{
    GHashTable *leftovers = replica->context->leftovers;
    const char *follows = cv_member_text(job, "follows");
    const CvWorktree *left = g_hash_table_lookup(leftovers, follows);
    g_autoptr(CvWorktree) copy =
        left && cv_worktree_exists(left)
            ? cv_worktree_copy(left)
            : choose_copy(replica, cv_member_text(job, "worktree_title"), base_commit);
    g_autoptr(json_t) details = cv_worktree_to_json(copy);

    g_hash_table_remove(leftovers, follows);
    cv_task_adopt_worktree(replica->task, details);
}

static void restore_from_job(CvTask *task, const json_t *job)
{
    const char *unsaved = cv_json_get_text(job, "harness_unsaved");
    const json_t *working = json_object_get(job, "working_models");

    for (size_t i = 0; i < json_array_size(working); i++)
        cv_limiters_note_working(task->tree->services->limiters,
                                 json_string_value(json_array_get(working, i)));
    task->depth = (int)CLAMP(cv_json_get_integer(job, "depth", 1), 1, CV_MAX_DEPTH);
    task->replay.needs_history_load =
        json_object_get(job, "follows") || json_array_size(json_object_get(job, "records")) > 0;
    task->context = cv_context_decode(json_object_get(job, "context"));
    cv_answer_state_decode(&task->answer, json_object_get(job, "answer"));
    cv_task_learn_versions(task, json_object_get(job, "file_versions"));
    cv_harness_history_settle(&task->harness_history, cv_json_get_text(job, "harness_session"));
    if (unsaved)
        cv_harness_history_add(&task->harness_history, unsaved);
}

/* A CLI takes its session's ID as an argument, and may make a path of it. */
static bool is_session_id(const char *text)
{
    return !text || g_regex_match_simple("^\\w[\\w.-]*\\z", text, G_REGEX_RAW, 0);
}

static bool check_job(const CvReplicaOptions *options, const json_t *job, GError **error)
{
    const json_t *hook_ancestors = json_object_get(job, "guardians");
    bool is_sound = cv_json_get_text(job, "task") &&
                    json_is_object(json_object_get(job, "rules")) &&
                    is_session_id(cv_json_get_text(job, "harness_session"));

    for (size_t i = 0; is_sound && i < json_array_size(hook_ancestors); i++) {
        const char *name = json_string_value(json_array_get(hook_ancestors, i));

        is_sound = name && cv_roster_find(options->context->roster, name);
    }
    return is_sound || cv_fail(error, "its worker got a malformed job");
}

static void note_standing(CvReplica *replica, const json_t *message)
{
    const json_t *may_ask = json_object_get(message, "may_ask");

    if (!may_ask)
        return;
    /* If the worker's rules are a ceiling, nobody is asked: an approval would exceed them. */
    replica->tree.asking = json_is_true(may_ask) && !replica->context->rules.is_ceiling
                               ? CV_ASKING_ALL
                               : CV_ASKING_NOBODY;
    replica->session_link.upstream.has_open_children =
        json_is_true(json_object_get(message, "has_open_children"));
}

/* The message keeps the ID that it has in the session, which has recorded it already. */
static void take_inbox(CvTask *task, const json_t *message)
{
    const char *text = cv_json_get_text(message, "inbox");
    uint64_t id = (uint64_t)cv_json_get_count(message, "inbox_id");
    g_autofree char *scrubbed = text ? cv_task_scrub(task, text) : NULL;

    if (!scrubbed || !cv_task_is_working(task))
        return;
    cv_task_add_to_inbox(task, MAX(id, task->inbox.last_posted + 1), scrubbed);
    cv_task_announce_post(task);
}

CvReplica *cv_replica_start(const CvReplicaOptions *options, const json_t *job, GError **error)
{
    if (!check_job(options, job, error))
        return NULL;

    CvPolicy *policy =
        cv_rules_narrow(json_object_get(job, "rules"), &options->context->rules, error);

    if (!policy)
        return NULL;

    CvReplica *replica = g_new(CvReplica, 1);

    *replica = (CvReplica){.context = options->context,
                           .idle_agent = *options->agent,
                           .session_id = g_strdup(cv_member_text(job, "session")),
                           .task_id = g_strdup(cv_member_text(job, "task")),
                           .watch = {on_end, replica},
                           .wake = options->wake};
    replica->idle_agent.hooks = NULL;
    cv_soon_init(&replica->settled, options->wake->loop, on_settled, replica);
    cv_session_link_init(&replica->session_link, options->rpc_client, options->git_sync, job);
    init_tree(replica, policy);

    CvTask *parent = add_hook_ancestors(replica, json_object_get(job, "guardians"));

    replica->task = add_task(replica, parent, options->agent);
    replica->session_link.task = replica->task;
    restore_from_job(replica->task, job);
    if (options->git_sync)
        adopt_copy(replica, job, cv_git_sync_shared_commit(options->git_sync));
    note_standing(replica, job);
    cv_task_watch(replica->task, &replica->watch);
    cv_task_begin(replica->task,
                  (CvTurn){json_is_true(json_object_get(job, "is_resuming")) ? CV_TURN_RESUMED
                                                                             : CV_TURN_ORDINARY,
                           cv_json_get_text(job, "message")});
    take_inbox(replica->task, job);
    return replica;
}

CvTask *cv_replica_task(const CvReplica *replica)
{
    return replica->task;
}

static void take_rules(CvReplica *replica, const json_t *rules)
{
    g_autoptr(GError) error = NULL;
    CvPolicy *policy = cv_rules_narrow(rules, &replica->context->rules, &error);

    if (!policy) {
        cv_task_fail(replica->task, error);
        return;
    }
    cv_policy_replace(replica->tree.policy, policy);
    cv_questions_review(&replica->tree.questions);
}

static void cancel(CvTask *task, const json_t *message)
{
    g_autoptr(GError) error = cv_error_decode(json_object_get(message, "error"));

    if (error)
        cv_task_fail(task, error);
    else
        cv_task_stop(task);
}

void cv_replica_receive(CvReplica *replica, const json_t *message)
{
    note_standing(replica, message);
    take_inbox(replica->task, message);
    if (cv_json_text_is(message, "type", "rules"))
        take_rules(replica, json_object_get(message, "rules"));
    else if (cv_json_text_is(message, "type", "cancel"))
        cancel(replica->task, message);
}

bool cv_replica_has_ended(const CvReplica *replica)
{
    return replica->has_ended;
}

void cv_replica_free(CvReplica *replica)
{
    if (!replica)
        return;
    cv_tree_clear(&replica->tree);
    cv_journal_free(replica->tree.journal);
    cv_policy_free(replica->tree.policy);
    cv_session_link_clear(&replica->session_link);
    g_free(replica->session_id);
    g_free(replica->task_id);
    g_free(replica);
}
