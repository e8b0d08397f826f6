#include "remote/worker/task_replica.h"

#include "core/value_codec.h"
#include "git/folder.h"
#include "runtime/session/runners.h"
#include "runtime/task/answer.h"
#include "runtime/task/progress.h"
#include "runtime/task/worktree.h"

enum {
    /* Of copies of one task's worktree that earlier attempts have left on this worker. */
    MAX_LEFTOVERS = 1000
};

struct CvUnderstudy {
    CvWorkshop *shop;
    CvLiaison liaison;
    CvTree tree;
    CvLimiters *unused_limiters; /* the tree's own, kept aside while it uses the worker's */
    CvAgent idle_agent;          /* of the tasks above it, which never run; it has no hooks */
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
    CvUnderstudy *understudy = user;

    understudy->has_ended = true;
    cv_soon_schedule(understudy->wake);
}

/* Its parent and its journal may have steps scheduled, and those come first. */
static void on_end(void *user)
{
    CvUnderstudy *understudy = user;

    cv_journal_wait(understudy->tree.journal, &understudy->settled);
}

/* The liaison's commits never fail. */
static void on_store_failure(const GError *error G_GNUC_UNUSED, void *user G_GNUC_UNUSED)
{
    g_assert_not_reached();
}

/* Takes `policy`. */
static void plant_tree(CvUnderstudy *understudy, CvPolicy *policy)
{
    CvWorkshop *shop = understudy->shop;
    CvStore *store = &understudy->liaison.store;
    CvTree *tree = &understudy->tree;

    *tree = (CvTree){.session_id = understudy->session_id,
                     .roster = shop->roster,
                     .policy = policy,
                     .journal = cv_journal_new(shop->tools.loop, store, 0, on_store_failure, NULL),
                     .store = store,
                     .models = shop->models,
                     .tools = shop->tools,
                     .slots.pool = &shop->slots,
                     .harness_slots.pool = &shop->harness_slots,
                     .hook_slots.pool = &shop->hook_slots,
                     .door_type = shop->door_type,
                     .new_runner = cv_runner_new,
                     .overseer = &understudy->liaison.overseer};
    tree->tools.policy = policy;
    tree->tools.fork = cv_liaison_fork;
    cv_tree_init(tree, &understudy->idle_agent, (CvLimits){0});
    for (size_t depth = 0; depth < G_N_ELEMENTS(tree->leader_slots); depth++)
        tree->leader_slots[depth].pool = &shop->leader_slots[depth];
    understudy->unused_limiters = tree->limiters;
    tree->limiters = shop->limiters;
}

static CvTask *add_task(CvUnderstudy *understudy, CvTask *parent, const CvAgent *agent)
{
    CvTask *task = cv_task_new_child(parent, agent, understudy->task_id, "", true);

    g_ptr_array_add(understudy->tree.tasks, task);
    return task;
}

/* Returns the last of a line of idle tasks, one for each agent whose hooks guard the task. */
static CvTask *add_guardians(CvUnderstudy *understudy, const json_t *names)
{
    CvTask *last = understudy->tree.root;

    for (size_t i = 0; i < json_array_size(names); i++) {
        last = add_task(understudy, last, &understudy->idle_agent);
        last->delegator =
            cv_roster_find(understudy->shop->roster, json_string_value(json_array_get(names, i)));
    }
    return last;
}

/* The same for each turn of a task here, as a CLI finds its sessions by their directory. Workers
 * that share a clone get different ones. */
static CvWorktree *name_copy(const CvUnderstudy *understudy, const char *title, int leftovers)
{
    const CvWorkshop *shop = understudy->shop;
    g_autofree char *key =
        g_strdup_printf("%s %s %d", cv_bus_mailbox(shop->bus), understudy->task_id, leftovers);

    return cv_worktree_new_numbered(&shop->site, understudy->task->agent->config->name, title,
                                    g_str_hash(key));
}

static CvWorktree *choose_copy(const CvUnderstudy *understudy, const char *title,
                               const char *base_commit)
{
    CvWorktree *copy = name_copy(understudy, title, 0);

    for (int i = 1; i < MAX_LEFTOVERS && cv_worktree_exists(copy); i++) {
        cv_worktree_free(copy);
        copy = name_copy(understudy, title, i);
    }
    copy->base_commit = g_strdup(base_commit);
    return copy;
}

/* If the attempt just before was lost here, this one goes on with its work. */
static void adopt_copy(CvUnderstudy *understudy, const json_t *job, const char *base_commit)
{
    GHashTable *leftovers = understudy->shop->leftovers;
    const char *follows = cv_member_text(job, "follows");
    const CvWorktree *left = g_hash_table_lookup(leftovers, follows);
    g_autoptr(CvWorktree) copy =
        left && cv_worktree_exists(left)
            ? cv_worktree_copy(left)
            : choose_copy(understudy, cv_member_text(job, "worktree_title"), base_commit);
    g_autoptr(json_t) details = cv_worktree_to_json(copy);

    g_hash_table_remove(leftovers, follows);
    cv_task_adopt_worktree(understudy->task, details);
}

static void give_past(CvTask *task, const json_t *job)
{
    const char *unsaved = cv_json_get_text(job, "harness_unsaved");
    const json_t *working = json_object_get(job, "working_models");

    for (size_t i = 0; i < json_array_size(working); i++)
        cv_limiters_note_working(task->tree->limiters,
                                 json_string_value(json_array_get(working, i)));
    task->depth = (int)CLAMP(cv_json_get_integer(job, "depth", 1), 1, CV_MAX_DEPTH);
    task->has_past =
        json_object_get(job, "follows") || json_array_size(json_object_get(job, "records")) > 0;
    task->is_resuming = json_is_true(json_object_get(job, "is_resuming"));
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

static bool check_job(const CvUnderstudyOptions *options, const json_t *job, GError **error)
{
    const json_t *guardians = json_object_get(job, "guardians");
    bool is_sound = cv_json_get_text(job, "task") &&
                    json_is_object(json_object_get(job, "rules")) &&
                    is_session_id(cv_json_get_text(job, "harness_session"));

    for (size_t i = 0; is_sound && i < json_array_size(guardians); i++) {
        const char *name = json_string_value(json_array_get(guardians, i));

        is_sound = name && cv_roster_find(options->shop->roster, name);
    }
    return is_sound || cv_fail(error, "its worker got a malformed job");
}

static void note_standing(CvUnderstudy *understudy, const json_t *message)
{
    const json_t *may_ask = json_object_get(message, "may_ask");

    if (!may_ask)
        return;
    /* Under a ceiling nobody is asked, as an approval would lift it. */
    understudy->tree.asking = json_is_true(may_ask) && !understudy->shop->rules.is_ceiling
                                  ? CV_ASKING_ALL
                                  : CV_ASKING_NOBODY;
    understudy->liaison.overseer.has_open_children =
        json_is_true(json_object_get(message, "has_open_children"));
}

static void take_inbox(CvTask *task, const json_t *message)
{
    const char *text = cv_json_get_text(message, "inbox");

    if (text && cv_task_is_working(task))
        cv_task_post(task, text);
}

CvUnderstudy *cv_understudy_start(const CvUnderstudyOptions *options, const json_t *job,
                                  GError **error)
{
    if (!check_job(options, job, error))
        return NULL;

    CvPolicy *policy = cv_rules_narrow(json_object_get(job, "rules"), &options->shop->rules, error);

    if (!policy)
        return NULL;

    CvUnderstudy *understudy = g_new(CvUnderstudy, 1);

    *understudy = (CvUnderstudy){.shop = options->shop,
                                 .idle_agent = *options->agent,
                                 .session_id = g_strdup(cv_member_text(job, "session")),
                                 .task_id = g_strdup(cv_member_text(job, "task")),
                                 .watch = {on_end, understudy},
                                 .wake = options->wake};
    understudy->idle_agent.hooks = NULL;
    cv_soon_init(&understudy->settled, options->wake->loop, on_settled, understudy);
    cv_liaison_init(&understudy->liaison, options->uplink, options->courier, job);
    plant_tree(understudy, policy);

    CvTask *parent = add_guardians(understudy, json_object_get(job, "guardians"));

    understudy->task = add_task(understudy, parent, options->agent);
    understudy->liaison.task = understudy->task;
    give_past(understudy->task, job);
    if (options->courier)
        adopt_copy(understudy, job, cv_courier_shared_commit(options->courier));
    note_standing(understudy, job);
    cv_task_watch(understudy->task, &understudy->watch);
    cv_task_begin(understudy->task, cv_json_get_text(job, "message"));
    take_inbox(understudy->task, job);
    return understudy;
}

CvTask *cv_understudy_task(const CvUnderstudy *understudy)
{
    return understudy->task;
}

static void take_rules(CvUnderstudy *understudy, const json_t *rules)
{
    g_autoptr(GError) error = NULL;
    CvPolicy *policy = cv_rules_narrow(rules, &understudy->shop->rules, &error);

    if (!policy) {
        cv_task_fail(understudy->task, error);
        return;
    }
    cv_policy_replace(understudy->tree.policy, policy);
    cv_questions_review(&understudy->tree.questions);
}

static void cancel(CvTask *task, const json_t *message)
{
    g_autoptr(GError) error = cv_error_decode(json_object_get(message, "error"));

    if (error)
        cv_task_fail(task, error);
    else
        cv_task_stop(task);
}

void cv_understudy_receive(CvUnderstudy *understudy, const json_t *message)
{
    note_standing(understudy, message);
    take_inbox(understudy->task, message);
    if (cv_json_text_is(message, "type", "rules"))
        take_rules(understudy, json_object_get(message, "rules"));
    else if (cv_json_text_is(message, "type", "cancel"))
        cancel(understudy->task, message);
}

bool cv_understudy_has_ended(const CvUnderstudy *understudy)
{
    return understudy->has_ended;
}

void cv_understudy_free(CvUnderstudy *understudy)
{
    if (!understudy)
        return;
    understudy->tree.limiters = understudy->unused_limiters;
    cv_tree_clear(&understudy->tree);
    cv_journal_free(understudy->tree.journal);
    cv_policy_free(understudy->tree.policy);
    cv_liaison_clear(&understudy->liaison);
    g_free(understudy->session_id);
    g_free(understudy->task_id);
    g_free(understudy);
}
