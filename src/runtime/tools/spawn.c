#include "runtime/tools/spawn.h"

#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "runtime/task/lifecycle.h"
#include "runtime/task/spending.h"
#include "runtime/task/tree.h"

/* This ends a refusal that no change to the other arguments can fix. */
#define NO_RETRY "Choose another agent or do this work yourself, and say why in your answer."

static bool check_agent(const CvTask *parent, const CvSpawn *spawn, GError **error)
{
    GPtrArray *allowed = parent->agent->config->sub_agents;
    const char *name = spawn->agent;
    const CvAgent *agent = cv_roster_find(parent->tree->roster, name);

    /* An MCP host has a blocking tool for every agent. */
    if (parent->agent->kind == CV_AGENT_EXTERNAL && !spawn->is_background && agent &&
        agent->is_prepared)
        return true;
    if (cv_text_is_blank(name))
        return cv_fail(error, "agent name must not be empty");
    if (cv_names_contain(allowed, name))
        return true;

    g_autofree char *available = cv_names_join(allowed);

    return cv_fail(error, "agent \"%s\" is not in the sub-agents list. Available: %s", name,
                   available);
}

static bool check_cycle(const CvTask *parent, const char *name, GError **error)
{
    g_autoptr(GString) chain = g_string_new(name);
    bool is_cycle = false;

    for (const CvTask *above = parent; above && above->agent->kind != CV_AGENT_EXTERNAL;
         above = above->parent) {
        is_cycle |= strcmp(above->agent->config->name, name) == 0;
        g_string_prepend(chain, " -> ");
        g_string_prepend(chain, above->agent->config->name);
    }
    return !is_cycle || cv_fail(error,
                                "delegation cycle detected: %s. Do this work yourself, or finish "
                                "and say what is still needed.",
                                chain->str);
}

const CvModel *cv_spawn_find_unpriced(const CvAgent *agent)
{
    const CvModel *model = agent->kind == CV_AGENT_MODEL && agent->is_prepared
                               ? cv_fallback_chain_usual(agent->fallback_chain)
                               : NULL;

    return model && !model->is_priced ? model : NULL;
}

static bool check_limits(const CvTask *parent, const CvSpawn *spawn, GError **error)
{
    const CvModel *model =
        cv_spawn_find_unpriced(cv_roster_find(parent->tree->roster, spawn->agent));

    if (model && cv_account_limits_cost(parent))
        return cv_fail(error,
                       "%s has no known price, so '%s' cannot run under your cost limit. " NO_RETRY,
                       model->label, spawn->agent);
    if (model && spawn->limits.cost > 0)
        return cv_fail(error, "%s has no known price. Call again without 'max_cost'.",
                       model->label);
    return true;
}

static bool needs_worktree(const CvTree *tree, const CvSpawn *spawn)
{
    const CvNode *agent = cv_roster_find(tree->roster, spawn->agent)->config->node;

    return !spawn->is_fork &&
           (spawn->wants_worktree || cv_node_boolean(cv_node_get(agent, "worktree"), false));
}

bool cv_spawn_check_worktree(const CvTree *tree, const CvSpawn *spawn, GError **error)
{
    return !needs_worktree(tree, spawn) || cv_worktree_site_check(&tree->worktrees, error);
}

/* Like cv_spawn_check_worktree, with advice for a model instead of the user. */
static bool check_worktree_for_model(const CvTree *tree, const CvSpawn *spawn, GError **error)
{
    if (tree->worktrees.repository || !needs_worktree(tree, spawn))
        return cv_spawn_check_worktree(tree, spawn, error);
    if (needs_worktree(tree, &(CvSpawn){.agent = spawn->agent}))
        return cv_fail(error,
                       "'%s' always works in a worktree. A worktree needs a git repository, and %s "
                       "is not in one. " NO_RETRY,
                       spawn->agent, tree->worktrees.directory);
    return cv_fail(error,
                   "a worktree needs a git repository, and %s is not in one. Call again without "
                   "'worktree'.",
                   tree->worktrees.directory);
}

bool cv_spawn_check(const CvTask *parent, const CvSpawn *spawn, GError **error)
{
    const CvTree *tree = parent->tree;

    if (spawn->is_fork && parent->parent && parent->parent->agent == parent->agent)
        return cv_fail(error, "you are already a skill's task. Follow its instructions yourself.");
    if (!spawn->is_fork &&
        (!check_cycle(parent, spawn->agent, error) || !check_agent(parent, spawn, error)))
        return false;
    if (cv_text_is_blank(spawn->task))
        return cv_fail(error, "task must not be empty");
    if (parent->depth >= CV_MAX_DEPTH)
        return cv_fail(error,
                       "delegation depth limit exceeded: this task is at depth %d, the last one "
                       "allowed. Do this work yourself.",
                       CV_MAX_DEPTH);
    if (tree->tasks->len >= tree->max_tasks)
        return cv_fail(error,
                       "task limit reached: this session may start %zu task%s in all "
                       "(--max-tasks). Work with the results that you have.",
                       tree->max_tasks, cv_plural(tree->max_tasks));
    return check_limits(parent, spawn, error) && check_worktree_for_model(tree, spawn, error);
}

static char *first_message(const CvSpawn *spawn)
{
    if (cv_text_is_blank(spawn->expected_output))
        return g_strdup(spawn->task);
    return g_strdup_printf("%s\n\n<expected_output>\n%s\n</expected_output>", spawn->task,
                           spawn->expected_output);
}

CvWorktree *cv_spawn_new_worktree(const CvTree *tree, const CvSpawn *spawn)
{
    if (!needs_worktree(tree, spawn))
        return NULL;

    g_autofree char *text = cv_task_scrub(tree->root, spawn->task);

    return cv_worktree_new(&tree->worktrees, spawn->agent, text);
}

void cv_spawn_note_origin(CvTask *task, const char *call_id)
{
    CvTask *parent = task->parent;

    if (!call_id)
        return;
    if (!parent->replay.children_by_call)
        parent->replay.children_by_call =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_insert(parent->replay.children_by_call, g_strdup(call_id), task);
}

CvTask *cv_spawn_find_started(const CvTask *parent, const CvSpawn *spawn)
{
    return parent->replay.children_by_call && spawn->call_id
               ? g_hash_table_lookup(parent->replay.children_by_call, spawn->call_id)
               : NULL;
}

CvTask *cv_spawn_start(CvTask *parent, const CvSpawn *spawn, GError **error)
{
    CvTask *started = cv_spawn_find_started(parent, spawn);

    if (started)
        return started;
    return cv_spawn_check(parent, spawn, error) ? cv_spawn_start_unguarded(parent, spawn) : NULL;
}

static CvResumeData describe_spawn(const CvTree *tree, const CvSpawn *spawn)
{
    g_autoptr(CvWorktree) worktree =
        spawn->plan ? cv_worktree_copy(spawn->plan) : cv_spawn_new_worktree(tree, spawn);

    return (CvResumeData){.is_background = spawn->is_background,
                          .call_id = g_strdup(spawn->call_id),
                          .limits = spawn->limits,
                          .worktree = worktree ? cv_worktree_to_json(worktree) : NULL};
}

/* The task is made from its record, just as a resumed session will make it. */
CvTask *cv_spawn_start_unguarded(CvTask *parent, const CvSpawn *spawn)
{
    CvTree *tree = parent->tree;
    g_autofree char *uuid = g_uuid_string_random();
    g_autofree char *id = g_strconcat("agent_task_", uuid, NULL);
    g_autofree char *message = first_message(spawn);
    g_autofree char *masked = cv_secrets_mask(tree->tools.secrets, message);
    CvEvent *record = cv_task_new_record(parent, CV_EVENT_TASK_STARTED);

    record->task_id = g_intern_string(id);
    record->agent = cv_roster_find(tree->roster, spawn->agent)->config->name;
    record->start.parent_id = parent->id;
    record->start.task = cv_secrets_mask(tree->tools.secrets, spawn->task);
    record->resume_data = describe_spawn(tree, spawn);
    if (strcmp(masked, record->start.task) != 0)
        record->resume_data.message = g_steal_pointer(&masked);
    cv_journal_append(tree->journal, record);

    CvTask *task = cv_tree_place(tree, parent, record);

    if (parent->is_remote)
        cv_spawn_note_origin(task, spawn->call_id);
    cv_task_begin(task, (CvTurn){.message = message});
    return task;
}
