#include "runtime/task/tree.h"

#include "runtime/task/apply.h"
#include "runtime/task/lifecycle.h"
#include "runtime/task/spending.h"
#include "runtime/task/worktree.h"

void cv_tree_init(CvTree *tree, const CvAgent *root, CvLimits limits)
{
    tree->apply_record = cv_task_apply;
    tree->tasks = g_ptr_array_new_with_free_func((GDestroyNotify)cv_task_free);
    tree->by_id = g_hash_table_new(g_str_hash, g_str_equal);
    tree->limiters = cv_limiters_new(tree->tools.loop, tree->slots.free + 1); /* and the root */
    for (size_t depth = 0; depth < G_N_ELEMENTS(tree->leader_slots); depth++)
        tree->leader_slots[depth].free = tree->harness_slots.free;
    tree->guarded_safety = CV_SAFETY_DEFAULT;
    cv_worktree_site_init(&tree->worktrees, tree->tools.directory);
    cv_policy_set_mirror(tree->policy, tree->worktrees.folder, tree->worktrees.repository);
    tree->root = cv_task_new_root(tree, root);
    cv_account_open(tree->root, limits);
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
    cv_limiters_free(tree->limiters);
    cv_worktree_site_clear(&tree->worktrees);
    cv_budgets_clear(&tree->all_budgets);
    json_decref(tree->overview);
}
