/* The verbs of covey tasks that change a session. A live one does that itself; to one that is not,
 * they add the records that it would have. */
#include <string.h>

#include "base/text.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/stored.h"
#include "cli/task_verbs.h"
#include "runtime/worktree_merge.h"
#include "store/archive.h"
#include "tools/worktree/steps.h"
#include "ui/ledger_view.h"

/* A session that was found not to be live, and that no process can start meanwhile. */
typedef struct {
    CvStoredSession *stored;
    CvLedger ledger;
    GPtrArray *records; /* to be added */
} Amendment;

static bool begin_amendment(Amendment *amendment, const char *id, GError **error)
{
    amendment->records = cv_event_array_new();
    cv_ledger_init(&amendment->ledger, id);
    amendment->stored = cv_archive_hold(id, error);
    if (!amendment->stored || !cv_stored_read(&amendment->ledger, NULL, error))
        return false;
    amendment->ledger.is_live = false;
    return true;
}

/* Takes `details`. */
static void amend(Amendment *amendment, const CvLedgerEntry *entry, CvEventType type,
                  json_t *details)
{
    CvEvent *record = cv_event_new(type);

    record->number =
        cv_database_last_number(amendment->stored->reader) + amendment->records->len + 1;
    record->needs_sync = true;
    record->task_id = entry->id;
    record->agent = entry->agent;
    record->details = details;
    g_ptr_array_add(amendment->records, record);
    cv_ledger_apply(&amendment->ledger, record);
}

static bool commit_amendment(const Amendment *amendment, GError **error)
{
    return cv_database_append(amendment->stored->writer, amendment->records, error);
}

static void clear_amendment(Amendment *amendment)
{
    g_clear_pointer(&amendment->records, g_ptr_array_unref);
    cv_ledger_clear(&amendment->ledger);
    cv_archive_release(amendment->stored);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Amendment, clear_amendment)

static void print_statuses(const CvLedger *ledger, const GPtrArray *entries, bool prints_json)
{
    for (guint i = 0; i < entries->len; i++) {
        g_autofree char *label = cv_ledger_entry_label(entries->pdata[i]);

        if (prints_json)
            cv_print_json(cv_ledger_entry_to_json(ledger, entries->pdata[i], NULL));
        else
            printf("[%s] %s\n", label, cv_ledger_status(ledger, entries->pdata[i]));
    }
}

static bool is_within(const CvLedgerEntry *entry, GPtrArray *tops)
{
    while (entry && !g_ptr_array_find(tops, entry, NULL))
        entry = entry->parent;
    return entry != NULL;
}

/* From the last, since whether a task counts as interrupted may hang on those above it. */
static void stop_stored(const CvTasksRequest *request, const char *const *names, GError **error)
{
    g_auto(Amendment) amendment = {0};
    const CvLedger *ledger = &amendment.ledger;
    g_autoptr(GPtrArray) tops = begin_amendment(&amendment, request->session_id, error)
                                    ? cv_ledger_find_all(ledger, names, error)
                                    : NULL;

    for (guint i = tops ? ledger->entries->len : 0; i > 0; i--) {
        const CvLedgerEntry *entry = ledger->entries->pdata[i - 1];

        if (!is_within(entry, tops) || !cv_ledger_is_interrupted(ledger, entry))
            continue;
        amend(&amendment, entry, CV_EVENT_ENDING, json_object());
        if (!entry->parent)
            amend(&amendment, entry, CV_EVENT_QUEUE, json_pack("{s[]}", "turns"));
    }
    if (tops && commit_amendment(&amendment, error))
        print_statuses(ledger, tops, request->json);
}

static void stop_live(CvClient *client, const CvTasksRequest *request, const char *const *names,
                      GError **error)
{
    g_autoptr(GPtrArray) tops = cv_ledger_find_all(&client->ledger, names, error);

    for (guint i = 0; tops && i < tops->len; i++) {
        const CvLedgerEntry *entry = tops->pdata[i];
        CvCommand stop = {.type = CV_COMMAND_STOP, .task_id = entry->id};

        if (cv_ledger_is_at_work(&client->ledger, entry) && !cv_client_request(client, stop, error))
            return;
    }
    if (tops && cv_client_await(client, tops, error))
        print_statuses(&client->ledger, tops, request->json);
}

int cv_tasks_stop(const CvTasksRequest *request, GError **error)
{
    static const char *const root[] = {"root", NULL};
    g_auto(CvClient) client = {0};
    const char *const *names = request->all ? root : request->operands;

    if (!cv_client_open(&client, request->session_id, error))
        return CV_EXIT_FAILURE;
    if (client.ledger.is_live)
        stop_live(&client, request, names, error);
    else
        stop_stored(request, names, error);
    return CV_EXIT_SUCCESS;
}

int cv_tasks_message(const CvTasksRequest *request, GError **error)
{
    g_auto(CvClient) client = {0};
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    const CvLedgerEntry *entry = cv_client_open(&client, request->session_id, error)
                                     ? cv_ledger_find(&client.ledger, request->operands[0], error)
                                     : NULL;

    if (!entry ||
        (cv_text_is_blank(request->operands[1]) && !cv_fail(error, "the message is empty")))
        return CV_EXIT_FAILURE;

    CvCommand input = {CV_COMMAND_INPUT, request->operands[1], .task_id = entry->id};

    if (!client.ledger.is_live) {
        cv_client_clear(&client);
        return cv_resume_detached(request->session_id, input, request->json);
    }
    g_ptr_array_add(entries, (void *)entry);
    if (cv_client_request(&client, input, error))
        print_statuses(&client.ledger, entries, request->json);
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

static CvWorktree *read_unmerged(const CvLedger *ledger, const CvLedgerEntry *entry, GError **error)
{
    g_autoptr(CvWorktree) worktree = cv_worktree_from_json(entry->worktree, NULL);

    if (!worktree)
        cv_fail(error, "the task has no worktree of its own");
    else if (cv_ledger_is_interrupted(ledger, entry))
        cv_fail(error, "the task was interrupted; resume the session, or stop the task");
    else if (worktree->state == CV_WORKTREE_MERGED)
        cv_fail(error, "the task has been merged already");
    return *error ? NULL : g_steal_pointer(&worktree);
}

/* Returns the owned report. It needs neither the team nor its keys. */
static char *merge_stored(const CvTasksRequest *request, uv_loop_t *loop, GError **error)
{
    g_auto(Amendment) amendment = {0};
    const CvLedgerEntry *entry =
        begin_amendment(&amendment, request->session_id, error)
            ? cv_ledger_find(&amendment.ledger, request->operands[0], error)
            : NULL;
    g_autoptr(CvWorktree) before = entry ? read_unmerged(&amendment.ledger, entry, error) : NULL;
    Merge merge = {0};

    if (!before)
        return NULL;
    cv_worktree_step_start(loop, CV_WORKTREE_MERGE, before, NULL, on_merged, &merge);
    uv_run(loop, UV_RUN_DEFAULT);

    g_autoptr(CvWorktree) after = merge.after;
    g_autoptr(GError) failure = merge.error;
    g_autofree char *report = cv_merge_describe(entry->id, after, failure);

    amend(&amendment, entry, CV_EVENT_WORKTREE, cv_worktree_to_json(after));
    if (commit_amendment(&amendment, error) && failure)
        cv_fail(error, "%s", report);
    return g_steal_pointer(&report);
}

int cv_tasks_merge(const CvTasksRequest *request, GError **error)
{
    g_auto(CvClient) client = {0};
    g_autofree char *report = NULL;
    const CvLedgerEntry *entry = cv_client_open(&client, request->session_id, error)
                                     ? cv_ledger_find(&client.ledger, request->operands[0], error)
                                     : NULL;

    if (entry && !client.ledger.is_live)
        report = merge_stored(request, client.loop, error);
    else if (entry &&
             cv_client_request(&client, (CvCommand){CV_COMMAND_MERGE, .task_id = entry->id}, error))
        report = g_strdup(client.reply_text);
    if (*error || !report)
        return CV_EXIT_FAILURE;
    if (request->json) {
        cv_print_json(json_pack("{ss so}", "task_id", entry->id, "report", cv_json_text(report)));
    } else {
        cv_print_text(stdout, report, strlen(report));
        putchar('\n');
    }
    return CV_EXIT_SUCCESS;
}
