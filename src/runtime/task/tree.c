#include "runtime/task/tree.h"

#include "runtime/task/answer.h"
#include "runtime/task/lifecycle.h"
#include "runtime/task/spending.h"
#include "runtime/task/unlisted_changes.h"
#include "runtime/task/worktree.h"

static void apply_record(CvTask *task, const CvEvent *record)
{
    cv_task_extend_span(task, record);
    cv_answer_note_record(task, record);
    cv_unlisted_changes_follow(task, record);
}

void cv_tree_init(CvTree *tree, const CvAgent *root, CvLimits limits)
{
    tree->apply_record = apply_record;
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
    CvTask *task = cv_task_new_child(parent, cv_roster_find(tree->roster, start->agent),
                                     start->task_id, start->start.task,
                                     json_is_true(json_object_get(start->facts, "is_background")));

    task->replay.first_record = start->number;
    g_ptr_array_add(tree->tasks, task);
    g_hash_table_insert(tree->by_id, (char *)task->id, task);
    cv_account_open(task, cv_limits_decode(start->facts));
    cv_task_adopt_worktree(task, json_object_get(start->facts, "worktree"));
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
