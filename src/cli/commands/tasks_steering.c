/* These verbs of covey tasks change a session. A live session makes the change itself. For any
 * other session, they add the records that it would have written. */
#include <string.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/commands/offline_edit.h"
#include "cli/commands/task_verbs.h"
#include "cli/printing.h"
#include "git/steps.h"
#include "runtime/tools/worktree_merge.h"
#include "serve/control/client.h"
#include "view/session_json.h"

static void print_statuses(const CvSessionState *state, const GPtrArray *entries, bool prints_json)
{
    for (guint i = 0; i < entries->len; i++) {
        g_autofree char *label = cv_session_state_entry_label(entries->pdata[i]);

        if (prints_json)
            cv_print_json(cv_session_json_task(state, entries->pdata[i], NULL));
        else
            printf("[%s] %s\n", label, cv_session_state_status(state, entries->pdata[i]));
    }
}

static bool is_within(const CvSessionStateEntry *entry, GPtrArray *tops)
{
    while (entry && !g_ptr_array_find(tops, entry, NULL))
        entry = entry->parent;
    return entry != NULL;
}

/* Go from the last task, since whether a task counts as interrupted may depend on its ancestors. */
static void stop_stored(const CvTasksRequest *request, const char *const *names, GError **error)
{
    g_auto(CvOfflineEdit) offline_edit = {0};
    const CvSessionState *state = &offline_edit.state;
    g_autoptr(GPtrArray) tops = cv_offline_edit_begin(&offline_edit, request->session_id, error)
                                    ? cv_session_state_find_all(state, names, error)
                                    : NULL;

    if (!tops)
        return;
    for (guint i = state->entries->len; i > 0; i--) {
        const CvSessionStateEntry *entry = state->entries->pdata[i - 1];

        if (!is_within(entry, tops) || !cv_session_state_is_interrupted(state, entry))
            continue;
        cv_offline_edit_add(&offline_edit, entry, CV_EVENT_ENDING, json_object());
        if (!entry->parent)
            cv_offline_edit_add(&offline_edit, entry, CV_EVENT_QUEUE, json_pack("{s[]}", "turns"));
    }
    if (cv_offline_edit_commit(&offline_edit, error))
        print_statuses(state, tops, request->json);
}

static void stop_live(CvClient *client, const CvTasksRequest *request, const char *const *names,
                      GError **error)
{
    g_autoptr(GPtrArray) tops = cv_session_state_find_all(&client->state, names, error);

    if (!tops)
        return;
    for (guint i = 0; i < tops->len; i++) {
        const CvSessionStateEntry *entry = tops->pdata[i];
        CvCommand stop = {.type = CV_COMMAND_STOP, .task_id = entry->id};

        if (cv_session_state_is_at_work(&client->state, entry) &&
            !cv_client_request(client, stop, error))
            return;
    }
    if (cv_client_await(client, tops, error))
        print_statuses(&client->state, tops, request->json);
}

int cv_tasks_stop(const CvTasksRequest *request, GError **error)
{
    static const char *const root[] = {"root", NULL};
    g_auto(CvClient) client = {0};
    const char *const *names = request->all ? root : request->operands;

    if (!cv_client_open(&client, request->session_id, error))
        return CV_EXIT_FAILURE;
    if (client.state.is_live)
        stop_live(&client, request, names, error);
    else
        stop_stored(request, names, error);
    return CV_EXIT_SUCCESS;
}

int cv_tasks_message(const CvTasksRequest *request, GError **error)
{
    g_auto(CvClient) client = {0};
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    const CvSessionStateEntry *entry =
        cv_client_open_task(&client, request->session_id, request->operands[0], error);

    if (!entry)
        return CV_EXIT_FAILURE;
    if (cv_text_is_blank(request->operands[1])) {
        cv_fail(error, "the message is empty");
        return CV_EXIT_FAILURE;
    }

    CvCommand input = {CV_COMMAND_INPUT, request->operands[1], .task_id = entry->id};

    if (!client.state.is_live) {
        cv_client_clear(&client); /* Resuming forks, so no database may be open. */
        return cv_resume_detached(request->session_id, input, request->json, error);
    }
    g_ptr_array_add(entries, (void *)entry);
    if (cv_client_request(&client, input, error))
        print_statuses(&client.state, entries, request->json);
    return CV_EXIT_SUCCESS;
}

typedef struct {
    CvWorktree *after;
    GError *error;
} Merge;

static void on_merged(CvWorktree *after, const GError *error, void *merge)
{
    *(Merge *)merge = (Merge){after, error ? g_error_copy(error) : NULL};
}

static CvWorktree *read_unmerged(const CvSessionState *state, const CvSessionStateEntry *entry,
                                 GError **error)
{
    g_autoptr(CvWorktree) worktree = cv_worktree_from_json(entry->worktree, NULL);

    if (!worktree)
        cv_fail(error, "the task has no worktree of its own");
    else if (cv_session_state_is_interrupted(state, entry))
        cv_fail(error, "the task was interrupted; resume the session, or stop the task");
    else if (cv_worktree_is_fully_merged(worktree))
        cv_fail(error, "the task has been merged already");
    return *error ? NULL : g_steal_pointer(&worktree);
}

/* Returns the owned report. A merge needs neither the team nor its keys. */
static char *merge_stored(const CvTasksRequest *request, uv_loop_t *loop, GError **error)
{
    g_auto(CvOfflineEdit) offline_edit = {0};
    const CvSessionStateEntry *entry =
        cv_offline_edit_begin(&offline_edit, request->session_id, error)
            ? cv_session_state_find(&offline_edit.state, request->operands[0], error)
            : NULL;
    g_autoptr(CvWorktree) before = entry ? read_unmerged(&offline_edit.state, entry, error) : NULL;
    Merge merge = {0};

    if (!before)
        return NULL;
    cv_worktree_merge_start(loop, before, NULL, request->message, on_merged, &merge);
    uv_run(loop, UV_RUN_DEFAULT);

    g_autoptr(CvWorktree) after = merge.after;
    g_autoptr(GError) failure = merge.error;
    g_autofree char *report = cv_merge_describe(entry->id, after, failure);

    cv_offline_edit_add(&offline_edit, entry, CV_EVENT_WORKTREE, cv_worktree_to_json(after));
    /* The merge has happened even if it cannot be recorded. */
    if (!cv_offline_edit_commit(&offline_edit, error))
        g_prefix_error(error, "%s\n", report);
    else if (failure)
        cv_fail(error, "%s", report);
    return g_steal_pointer(&report);
}

/* Other errors are put on one line, but this one may hold the output of a hook. */
static int print_refusal(GError **error)
{
    g_autofree char *text = g_strconcat("covey: error: ", (*error)->message, "\n", NULL);
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    cv_print_text(stderr, valid, strlen(valid));
    g_clear_error(error);
    return CV_EXIT_FAILURE;
}

int cv_tasks_merge(const CvTasksRequest *request, GError **error)
{
    g_auto(CvClient) client = {0};
    g_autofree char *report = NULL;
    const CvSessionStateEntry *entry =
        cv_client_open_task(&client, request->session_id, request->operands[0], error);

    if (entry && !client.state.is_live)
        report = merge_stored(request, client.loop, error);
    else if (entry &&
             cv_client_request(
                 &client, (CvCommand){CV_COMMAND_MERGE, request->message, .task_id = entry->id},
                 error))
        report = g_strdup(client.reply_text);
    if (*error)
        return print_refusal(error);
    if (!report)
        return CV_EXIT_FAILURE;
    if (request->json) {
        cv_print_json(json_pack("{ss so}", "task_id", entry->id, "report", cv_json_text(report)));
    } else {
        cv_print_text(stdout, report, strlen(report));
        putchar('\n');
    }
    return CV_EXIT_SUCCESS;
}
