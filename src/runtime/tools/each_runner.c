#include "runtime/tools/each_runner.h"

#include "runtime/task/inbox.h"
#include "runtime/task/lifecycle.h"
#include "runtime/task/progress.h"
#include "runtime/task/reports.h"
#include "runtime/tools/spawn.h"

typedef struct {
    CvRunner runner; /* first, so the handle converts back */
    CvTask *root;
    const GPtrArray *messages;
    CvSoon step;
    GError *error;
    CvDoneFn done;
    void *user;
} EachRunner;

static void end_turn(void *user)
{
    EachRunner *each = user;
    g_autoptr(GError) error = g_steal_pointer(&each->error);

    each->done(error, each->user);
}

static void start_tasks(EachRunner *each)
{
    CvTask *root = each->root;
    CvSpawn spawn = {.agent = root->agent->config->name, .is_background = true};

    if (!cv_spawn_check_worktree(root->tree, &spawn, &each->error))
        return;
    for (guint i = 0; i < each->messages->len; i++) {
        spawn.task = each->messages->pdata[i];
        cv_spawn_start_unguarded(root, &spawn);
    }
}

/* The results go to the user as events, so a turn only has to mark them as reported. */
static void start_turn(CvRunner *runner, CvTurn turn G_GNUC_UNUSED, CvDoneFn done, void *user)
{
    EachRunner *each = (EachRunner *)runner;
    CvTask *root = each->root;

    each->done = done;
    each->user = user;
    g_free(cv_task_take_inbox(root));
    cv_task_note_running(root);
    if (root->children->len == 0)
        start_tasks(each);
    while (root->reports.unreported.head)
        cv_task_mark_reported(root->reports.unreported.head->data, root);
    cv_task_record_new_reports(root);
    cv_soon_schedule(&each->step);
}

/* There is nothing to cancel, because each turn ends at once. */
static void cancel(CvRunner *runner G_GNUC_UNUSED)
{
}

static void free_runner(CvRunner *runner)
{
    g_free(runner);
}

CvRunner *cv_each_runner_new(CvTask *root, const GPtrArray *messages)
{
    EachRunner *each = g_new(EachRunner, 1);

    *each =
        (EachRunner){.runner = {.start_turn = start_turn, .cancel = cancel, .free = free_runner},
                     .root = root,
                     .messages = messages};
    cv_soon_init(&each->step, root->loop, end_turn, each);
    return &each->runner;
}
