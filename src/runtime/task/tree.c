#include "runtime/task/tree.h"

#include "io/shards.h"
#include "runtime/task/apply.h"
#include "runtime/task/lifecycle.h"
#include "runtime/task/progress.h"
#include "runtime/task/questions.h"
#include "runtime/task/spending.h"
#include "runtime/task/worktree.h"
#include "tools/mcp/pool.h"

void cv_services_init(CvServices *services, uv_loop_t *loop, const char *directory,
                      const CvSecrets *secrets, CvSessionLimits limits)
{
    CvHttp *http = cv_http_new(loop);

    *services = (CvServices){.models = {loop, http, secrets, limits.idle_timeout_ms},
                             .tools = {.loop = loop,
                                       .directory = directory,
                                       .secrets = secrets,
                                       .sandbox = &cv_no_sandbox,
                                       .http = http,
                                       .command_slots = &services->command_slots,
                                       .report_progress = cv_task_note_call_progress,
                                       .servers = cv_mcp_pool_new(),
                                       .ask_user = cv_questions_ask_for_tool},
                             .slots.free = MIN(limits.max_parallel, cv_shards_capacity()),
                             .harness_slots.free = limits.max_harnesses,
                             .command_slots.free = limits.max_commands,
                             .hook_slots.free = CV_MAX_HOOK_PROCESSES};
    for (size_t depth = 0; depth < G_N_ELEMENTS(services->leader_slots); depth++)
        services->leader_slots[depth].free = limits.max_harnesses;
}

void cv_tree_init(CvTree *tree, const CvTreeOptions *options)
{
    *tree = (CvTree){.services = options->services,
                     .session_id = options->session_id,
                     .roster = options->roster,
                     .policy = options->policy,
                     .store = options->store,
                     .journal = options->journal,
                     .new_runner = options->new_runner,
                     .stored_output = options->stored_output,
                     .max_tasks = options->max_tasks,
                     .asking = options->asking,
                     .dispatch = options->dispatch,
                     .upstream = options->upstream,
                     .tools = options->services->tools,
                     .apply_record = cv_task_apply,
                     .tasks = g_ptr_array_new_with_free_func((GDestroyNotify)cv_task_free),
                     .by_id = g_hash_table_new(g_str_hash, g_str_equal),
                     .guarded_safety = CV_SAFETY_DEFAULT};
    tree->tools.policy = options->policy;
    tree->tools.fork = options->fork;
    cv_worktree_site_init(&tree->worktrees, tree->tools.directory);
    cv_policy_set_mirror(tree->policy, tree->worktrees.folder, tree->worktrees.repository);
    tree->root = cv_task_new_root(tree, options->root);
    cv_account_open(tree->root, options->budget);
}

CvTask *cv_tree_place(CvTree *tree, CvTask *parent, const CvEvent *start)
{
    CvTask *task =
        cv_task_new_child(parent, cv_roster_find(tree->roster, start->agent), start->task_id,
                          start->start.task, start->resume_data.is_background);

    g_ptr_array_add(tree->tasks, task);
    g_hash_table_insert(tree->by_id, (char *)task->id, task);
    cv_account_open(task, start->resume_data.limits);
    cv_task_adopt_worktree(task, start->resume_data.worktree);
    cv_task_apply(task, start);
    return task;
}

static bool descends_from(const CvTask *task, const CvTask *ancestor)
{
    for (const CvTask *above = task->parent; above; above = above->parent) {
        if (above == ancestor)
            return true;
    }
    return false;
}

CvTask *cv_tree_find(const CvTree *tree, const CvTask *viewer, const char *id)
{
    CvTask *task = g_hash_table_lookup(tree->by_id, id);

    return task && descends_from(task, viewer) ? task : NULL;
}

GPtrArray *cv_tree_descendants(const CvTree *tree, const CvTask *viewer)
{
    GPtrArray *descendants = g_ptr_array_new();

    for (guint i = 0; i < tree->tasks->len; i++) {
        if (descends_from(tree->tasks->pdata[i], viewer))
            g_ptr_array_add(descendants, tree->tasks->pdata[i]);
    }
    return descendants;
}

void cv_tree_clear(CvTree *tree)
{
    g_hash_table_unref(tree->by_id);
    g_ptr_array_unref(tree->tasks);
    cv_task_free(tree->root);
    cv_worktree_site_clear(&tree->worktrees);
    cv_budgets_clear(&tree->all_budgets);
    json_decref(tree->overview);
}
