#include "ui/print/printer.h"

#include <string.h>

#include "base/text.h"
#include "view/event_json.h"

typedef struct {
    CvListener listener; /* first, so the handle converts back */
    CvConsole *console;
    CvPrintMode mode;
    bool is_mid_line;
    CvResult *last_turn;
    bool has_replied; /* the root has replied in this process */

    const GPtrArray *items; /* the lines of --each, or NULL */
    GQueue unprinted;       /* the IDs of their tasks, in order */
    GHashTable *results;    /* for each of those IDs: the result once its task has ended, or NULL */
    guint printed;
} Printer;

/* A file or a pipe gets the exact text; for a terminal, control characters are removed. */
static void print_text(Printer *printer, const char *text, size_t length)
{
    g_autoptr(GString) out = g_string_new(NULL);

    if (cv_console_is_terminal(printer->console, CV_STDOUT))
        cv_text_append_printable(out, text, length);
    else
        g_string_append_len(out, text, (gssize)length);
    if (out->len > 0)
        printer->is_mid_line = out->str[out->len - 1] != '\n';
    cv_console_write(printer->console, CV_STDOUT, out->str, out->len);
}

static void end_line(Printer *printer)
{
    if (printer->is_mid_line)
        print_text(printer, "\n", 1);
}

static void print_whole(Printer *printer, const char *text)
{
    print_text(printer, text, strlen(text));
    end_line(printer);
}

/* Only a terminal sees the text as it streams. Anything else gets whole messages, so that a reply
 * that broke off and was retried does not end up in it twice. */
static void print_messages(Printer *printer, const CvEvent *event)
{
    bool streams = cv_console_is_terminal(printer->console, CV_STDOUT);
    bool is_reply = event->type == CV_EVENT_MESSAGE && event->message->role == CV_ROLE_ASSISTANT;

    if (event->task_id)
        return;
    printer->has_replied |= is_reply;
    if (streams && event->type == CV_EVENT_TEXT)
        print_text(printer, event->delta.text, event->delta.length);
    else if (!streams && is_reply)
        print_whole(printer, event->message->text);
    else if (is_reply || event->type == CV_EVENT_RETRY || event->type == CV_EVENT_TURN_ENDED)
        end_line(printer);
}

static void print_answer(Printer *printer, const CvEvent *event)
{
    if (event->type != CV_EVENT_TURN_ENDED || !cv_result_has_answer(event->result))
        return;
    printer->has_replied = true;
    print_whole(printer, event->result->output);
}

static void print_event(Printer *printer, const CvEvent *event)
{
    g_autoptr(GString) lines = g_string_new(NULL);

    cv_event_append_json(lines, event);
    print_text(printer, lines->str, lines->len);
}

static void print_answer_as_json(Printer *printer, const CvResult *result)
{
    g_autoptr(json_t) answer =
        result->is_structured ? cv_json_parse(result->output, strlen(result->output), NULL) : NULL;

    if (!answer)
        answer = cv_json_text(result->output);

    g_autofree char *text = cv_json_dump(answer);

    print_whole(printer, text);
}

static void print_last(Printer *printer, const CvEvent *event)
{
    if (event->type == CV_EVENT_TURN_ENDED) {
        g_clear_pointer(&printer->last_turn, cv_result_unref);
        printer->last_turn = cv_result_ref(event->result);
    }
    if (event->type != CV_EVENT_SESSION_FINISHED || event->is_history ||
        !cv_result_has_answer(printer->last_turn))
        return;
    if (printer->mode == CV_PRINT_LAST_JSON)
        print_answer_as_json(printer, printer->last_turn);
    else
        print_whole(printer, printer->last_turn->output);
}

static void print_item_heading(Printer *printer, const CvResult *result)
{
    g_autofree char *item = cv_text_one_line(printer->items->pdata[printer->printed], G_MAXINT);
    g_autoptr(GString) heading = g_string_new(printer->printed > 0 ? "\n" : "");

    g_string_append_printf(heading, "==> %s <==", item);
    if (result->status != CV_STATUS_COMPLETED)
        g_string_append_printf(heading, " %s", cv_status_name(result->status));
    print_whole(printer, heading->str);
}

/* An item that did not complete keeps its place, so that the results line up with the input. */
static void print_item(Printer *printer, const CvResult *result)
{
    switch (printer->mode) {
    case CV_PRINT_MESSAGES:
        print_item_heading(printer, result);
        print_whole(printer, result->output);
        break;
    case CV_PRINT_LAST:
        print_whole(printer, cv_result_has_answer(result) ? result->output : "\n");
        break;
    case CV_PRINT_LAST_JSON:
        if (result->status == CV_STATUS_COMPLETED)
            print_answer_as_json(printer, result);
        else
            print_whole(printer, "null");
        break;
    case CV_PRINT_ANSWERS:
    case CV_PRINT_EVENTS:
        g_assert_not_reached();
    }
    printer->printed++;
}

static void hold_result(Printer *printer, const CvEvent *event)
{
    void *id = (char *)event->task_id;

    if (event->type == CV_EVENT_TASK_STARTED && !event->start.parent_id) {
        g_queue_push_tail(&printer->unprinted, id);
        g_hash_table_insert(printer->results, id, NULL);
    }
    if (!g_hash_table_contains(printer->results, id))
        return;
    if (event->type == CV_EVENT_TASK_FINISHED)
        g_hash_table_insert(printer->results, id, cv_result_ref(event->result));
    else if (event->type == CV_EVENT_TASK_STATUS && event->status == CV_STATUS_QUEUED)
        g_hash_table_insert(printer->results, id, NULL);
}

/* A stored result may be about to be replaced, so nothing is printed until something ends in this
 * process. By then, every resumed task has been queued again. */
static void print_items(Printer *printer, const CvEvent *event)
{
    hold_result(printer, event);
    if (event->is_history ||
        (event->type != CV_EVENT_TASK_FINISHED && event->type != CV_EVENT_SESSION_FINISHED))
        return;

    while (printer->unprinted.head &&
           g_hash_table_lookup(printer->results, printer->unprinted.head->data)) {
        void *id = g_queue_pop_head(&printer->unprinted);

        print_item(printer, g_hash_table_lookup(printer->results, id));
        g_hash_table_remove(printer->results, id);
    }
}

static void drop_result(void *result)
{
    if (result)
        cv_result_unref(result);
}

static void on_event(CvListener *listener, CvEvent *event)
{
    Printer *printer = (Printer *)listener;

    if (printer->items && printer->mode != CV_PRINT_EVENTS) {
        print_items(printer, event);
        return;
    }
    switch (printer->mode) {
    case CV_PRINT_MESSAGES:
    case CV_PRINT_ANSWERS:
        if (!event->is_history && printer->mode == CV_PRINT_ANSWERS)
            print_answer(printer, event);
        else if (!event->is_history)
            print_messages(printer, event);
        /* If a resumed root has nothing more to say, print the answer that it gave before. */
        if (!printer->has_replied)
            print_last(printer, event);
        break;
    case CV_PRINT_EVENTS:
        if (!event->is_history)
            print_event(printer, event);
        break;
    case CV_PRINT_LAST:
    case CV_PRINT_LAST_JSON:
        /* If a resumed session has nothing more to do, print the answer that it gave before. */
        print_last(printer, event);
        break;
    }
}

static bool is_full(CvListener *listener)
{
    return cv_output_is_full(cv_console_output(((Printer *)listener)->console, CV_STDOUT));
}

CvListener *cv_printer_new(CvConsole *console, CvPrintMode mode, const GPtrArray *items)
{
    Printer *printer = g_new(Printer, 1);

    *printer = (Printer){.listener = {on_event, is_full},
                         .console = console,
                         .mode = mode,
                         .items = items,
                         .results = g_hash_table_new_full(NULL, NULL, NULL, drop_result)};
    return &printer->listener;
}

void cv_printer_free(CvListener *listener)
{
    Printer *printer = (Printer *)listener;

    g_clear_pointer(&printer->last_turn, cv_result_unref);
    g_queue_clear(&printer->unprinted);
    g_hash_table_unref(printer->results);
    g_free(printer);
}
