/* These verbs of covey tasks change nothing. */
#include <string.h>
#include <unistd.h>

#include "base/duration.h"
#include "cli/commands.h"
#include "cli/commands/task_verbs.h"
#include "cli/printing.h"
#include "cli/setup/stored_session.h"
#include "git/unmerged.h"
#include "runtime/task/transcript.h"
#include "runtime/tools/receipt.h"
#include "serve/control/client.h"
#include "ui/print/session_report.h"
#include "ui/print/unmerged_list.h"
#include "view/event_json.h"
#include "view/session_json.h"

static void mention_resuming(const CvSessionState *state)
{
    if (state->is_live || state->entries->len == 0 ||
        !cv_session_state_is_interrupted(state, state->entries->pdata[0]))
        return;
    cv_print_flush();
    fprintf(stderr, "To go on: covey run --session %s\n", state->session_id);
}

int cv_tasks_list(const CvTasksRequest *request, GError **error)
{
    g_auto(CvSessionState) state = {0};
    g_autoptr(GString) table = g_string_new(NULL);

    cv_session_state_init(&state, request->session_id);
    if (!cv_stored_session_read(&state, NULL, error))
        return CV_EXIT_FAILURE;
    for (guint i = 0; request->json && i < state.entries->len; i++)
        cv_print_json(cv_session_json_task(&state, state.entries->pdata[i], NULL));
    if (!request->json) {
        g_autofree char *unmerged =
            cv_unmerged_list_format(&state.table, state.is_live ? cv_worktrees_sift_unmerged_live
                                                                : cv_worktrees_sift_unmerged);

        cv_session_report_append(table, &state, cv_look_of(STDOUT_FILENO));
        g_string_append(table, unmerged);
    }
    fputs(table->str, stdout);
    mention_resuming(&state);
    return CV_EXIT_SUCCESS;
}

static void print_output(const char *text)
{
    cv_print_text(stdout, text, strlen(text));
    if (*text && !g_str_has_suffix(text, "\n"))
        putchar('\n');
}

static void print_status_line(const CvSessionState *state, const CvSessionStateEntry *entry)
{
    g_autofree char *label = cv_session_state_entry_label(entry);
    g_autofree char *time = cv_duration_format(cv_session_state_runtime_ms(state, entry));
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "[%s] %s after %s", label, cv_session_state_status(state, entry), time);
    if (entry->result && entry->result->error)
        g_string_append_printf(text, ": %s", entry->result->error->message);
    if (entry->result && cv_receipt_is_notable(entry->result))
        cv_receipt_append_text(text, entry->result);
    g_string_append_c(text, '\n');
    cv_print_flush();
    cv_print_text(stderr, text->str, text->len);
}

static int outcome_of(const CvSessionStateEntry *entry)
{
    bool has_completed = entry->result && entry->result->status == CV_STATUS_COMPLETED;

    return has_completed ? CV_EXIT_SUCCESS : CV_EXIT_TASK_ERROR;
}

typedef struct {
    const CvTasksRequest *request;
    CvTranscript transcript;
    bool is_streaming;
} View;

static void stream(const View *view, const CvEvent *event)
{
    bool is_mid_message = view->transcript.open_length > 0;

    if (event->type == CV_EVENT_TEXT)
        cv_print_text(stdout, event->delta.text, event->delta.length);
    else if (is_mid_message && (event->type == CV_EVENT_MESSAGE ||
                                cv_event_kinds[event->type].payload == CV_PAYLOAD_RESULT))
        fputs("\n", stdout);
    else if (is_mid_message && event->type == CV_EVENT_RETRY)
        fputs("\n[that broke off, and begins again]\n", stdout);
}

static void keep_text(CvTranscript *transcript, const CvEvent *event)
{
    if (event->type == CV_EVENT_TEXT)
        cv_transcript_append(transcript, event->delta.text, event->delta.length);
    else if (event->type == CV_EVENT_MESSAGE && event->message->role == CV_ROLE_ASSISTANT)
        cv_transcript_settle(transcript);
    else if (event->type == CV_EVENT_RETRY || event->type == CV_EVENT_INTERRUPTED ||
             cv_event_kinds[event->type].payload == CV_PAYLOAD_RESULT)
        cv_transcript_abandon(transcript);
}

static void observe(const CvSessionStateEntry *entry, const CvEvent *event, void *user)
{
    View *view = user;

    if (!cv_session_state_entry_is(entry, view->request->operands[0]))
        return;
    if (view->request->follow && view->request->json) {
        g_autoptr(GString) lines = g_string_new(NULL);

        cv_event_append_json(lines, event);
        fputs(lines->str, stdout);
    } else if (view->is_streaming) {
        stream(view, event);
    }
    keep_text(&view->transcript, event);
}

static void print_so_far(const View *view)
{
    const char *text = cv_transcript_all(&view->transcript);

    if (view->transcript.open_length > 0)
        cv_print_text(stdout, text, strlen(text));
    else
        print_output(text);
}

static int follow(CvClient *client, View *view, const CvSessionStateEntry *entry, GError **error)
{
    view->is_streaming = !view->request->json;
    if (view->is_streaming)
        print_so_far(view);
    while (cv_session_state_is_at_work(&client->state, entry) && cv_print_flush() == 0) {
        if (!cv_client_listen(client, error))
            return CV_EXIT_FAILURE;
    }
    if (view->is_streaming && view->transcript.open_length > 0)
        putchar('\n');
    print_status_line(&client->state, entry);
    return outcome_of(entry);
}

static int show(CvClient *client, View *view, const CvSessionStateEntry *entry, GError **error)
{
    const CvTasksRequest *request = view->request;
    const char *output =
        entry->result ? entry->result->output : cv_transcript_all(&view->transcript);

    if (request->follow && (request->json || cv_session_state_is_at_work(&client->state, entry)))
        return follow(client, view, entry, error);
    if (request->json) {
        cv_print_json(cv_session_json_task(&client->state, entry, output));
        return CV_EXIT_SUCCESS;
    }
    print_output(output);
    print_status_line(&client->state, entry);
    return request->follow ? outcome_of(entry) : CV_EXIT_SUCCESS;
}

int cv_tasks_view(const CvTasksRequest *request, GError **error)
{
    View view = {.request = request};
    g_auto(CvClient) client = {.observe = observe, .user = &view};
    const CvSessionStateEntry *entry =
        cv_client_open_task(&client, request->session_id, request->operands[0], error);
    int exit_code = entry ? show(&client, &view, entry, error) : CV_EXIT_FAILURE;

    cv_transcript_clear(&view.transcript);
    return exit_code;
}

static void print_result(const CvSessionState *state, const CvSessionStateEntry *entry,
                         bool prints_json)
{
    const char *output = entry->result ? entry->result->output : "";
    const char *status = cv_session_state_status(state, entry);
    g_autofree char *label = cv_session_state_entry_label(entry);

    if (prints_json) {
        cv_print_json(cv_session_json_task(state, entry, output));
        return;
    }
    printf("==> %s <== %s\n", label, status);
    print_output(output);
    if (entry->result && (entry->result->error || cv_receipt_is_notable(entry->result)))
        print_status_line(state, entry);
}

/* If no task is named, wait for the root. The root ends last, and so is printed last. */
int cv_tasks_wait(const CvTasksRequest *request, GError **error)
{
    static const char *const root[] = {"root", NULL};
    g_auto(CvClient) client = {0};
    const char *const *names = request->operands[0] ? request->operands : root;
    g_autoptr(GPtrArray) entries = cv_client_open(&client, request->session_id, error)
                                       ? cv_session_state_find_all(&client.state, names, error)
                                       : NULL;
    int exit_code = CV_EXIT_SUCCESS;

    if (!entries || !cv_client_await(&client, entries, error))
        return CV_EXIT_FAILURE;
    for (guint i = 1; names == root && i < client.state.entries->len; i++)
        g_ptr_array_insert(entries, (int)i - 1, client.state.entries->pdata[i]);
    for (guint i = 0; i < entries->len; i++) {
        print_result(&client.state, entries->pdata[i], request->json);
        exit_code = MAX(exit_code, outcome_of(entries->pdata[i]));
    }
    mention_resuming(&client.state);
    return exit_code;
}
