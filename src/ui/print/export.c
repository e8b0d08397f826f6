#include "ui/print/export.h"

#include <string.h>

#include "base/text.h"
#include "view/event_json.h"
#include "view/format.h"
#include "view/session_json.h"

struct CvExport {
    const CvSessionState *state;
    bool is_json;
    GPtrArray *parts; /* GString: each task's Markdown, or one part with all JSON events */
};

static void free_part(void *part)
{
    g_string_free(part, TRUE);
}

CvExport *cv_export_new(const CvSessionState *state, bool is_json)
{
    CvExport *export = g_new(CvExport, 1);

    *export = (CvExport){state, is_json, g_ptr_array_new_with_free_func(free_part)};
    g_ptr_array_add(export->parts, g_string_new(NULL));
    return export;
}

/* Returns an owned run of backticks that is longer than any in `text`, and at least `least`. */
static char *new_fence(const char *text, size_t least)
{
    size_t length = least;

    for (const char *run = strchr(text, '`'); run; run = strchr(run, '`')) {
        size_t run_length = strspn(run, "`");

        length = MAX(length, run_length + 1);
        run += run_length;
    }
    return g_strnfill(length, '`');
}

static void append_name(GString *out, const char *name)
{
    g_autofree char *line = cv_text_one_line(name, G_MAXINT);
    g_autofree char *fence = new_fence(line, strlen("`"));
    const char *gap = strchr(line, '`') || !*line ? " " : "";

    g_string_append_printf(out, "%s%s%s%s%s", fence, gap, line, gap, fence);
}

/* `name` may be NULL. */
static void append_block(GString *out, const char *label, const char *name, const char *text)
{
    g_autoptr(GString) shown = g_string_new(NULL);

    cv_text_append_printable(shown, text, strlen(text));

    g_autofree char *fence = new_fence(shown->str, strlen("```"));

    g_string_append_printf(out, "\n**%s**%s", label, name ? " " : "");
    if (name)
        append_name(out, name);
    g_string_append_printf(out, "\n\n%stext\n%s%s%s\n", fence, shown->str,
                           g_str_has_suffix(shown->str, "\n") ? "" : "\n", fence);
}

static void append_message(GString *out, const CvEvent *record)
{
    const CvMessage *message = record->message;

    if (message->is_implicit || cv_text_is_blank(message->text))
        return;
    if (message->role == CV_ROLE_ASSISTANT)
        append_block(out, "Reply of", record->agent, message->text);
    else
        append_block(out, message->role == CV_ROLE_USER ? "Message" : "Notice", NULL,
                     message->text);
}

static void append_record(GString *out, const CvEvent *record)
{
    if (record->type == CV_EVENT_MESSAGE)
        append_message(out, record);
    else if (record->type == CV_EVENT_TOOL_CALL)
        append_block(out, "Call of", record->tool.call->name, record->tool.call->arguments);
    else if (record->type == CV_EVENT_TOOL_RESULT)
        append_block(out, record->tool.result->is_error ? "Error from" : "Result of",
                     record->tool.call->name, record->tool.result->text);
    else if (record->type == CV_EVENT_NOTE)
        append_block(out, "Note", NULL, record->note);
    else if (record->type == CV_EVENT_COMPACTION && record->compaction.summary)
        append_block(out, "Summary", NULL, record->compaction.summary);
    else if (cv_event_kinds[record->type].payload == CV_PAYLOAD_RESULT && record->result->error)
        append_block(out, "Failure", NULL, record->result->error->message);
}

void cv_export_add(CvExport *export, const CvSessionStateEntry *entry, const CvEvent *record)
{
    if (export->is_json) {
        cv_event_append_json(export->parts->pdata[0], record);
        return;
    }
    if (entry->row->number == export->parts->len)
        g_ptr_array_add(export->parts, g_string_new(NULL));
    append_record(export->parts->pdata[entry->row->number], record);
}

static void append_figures(GString *out, const char *status, const CvUsage *usage)
{
    g_autofree char *tokens = cv_format_tokens(cv_usage_tokens(usage), usage);
    g_autofree char *cost = cv_usage_format_cost(usage);

    g_string_append_printf(out, "\n\nStatus: %s. %s tokens, cost `%s`.\n", status, tokens, cost);
}

static void append_heading(GString *out, const CvSessionState *state,
                           const CvSessionStateEntry *entry)
{
    if (entry->id)
        g_string_append_printf(out, "\n## Task %zu: ", entry->row->number);
    else
        g_string_append(out, "\n## Root: ");
    append_name(out, entry->row->agent);
    if (entry->parent && entry->parent->id)
        g_string_append_printf(out, ", for task %zu", entry->parent->row->number);
    append_figures(out, cv_session_state_status(state, entry), &entry->row->usage);
}

static void write_markdown(const CvExport *export, FILE *stream)
{
    const CvSessionState *state = export->state;
    g_autoptr(GString) out = g_string_new("# Session ");

    append_name(out, state->session_id);
    append_figures(out, cv_session_state_session_status(state), &state->table.total);
    fputs(out->str, stream);
    for (guint i = 0; i < state->entries->len; i++) {
        append_heading(g_string_truncate(out, 0), state, state->entries->pdata[i]);
        fputs(out->str, stream);
        fputs(((const GString *)export->parts->pdata[i])->str, stream);
    }
}

/* The events are already JSON text, one per line, and are inserted as they are. */
static void write_json(CvExport *export, FILE *stream)
{
    const CvSessionState *state = export->state;
    GString *events = export->parts->pdata[0];
    g_autoptr(json_t) session = cv_session_json_summary(state);
    g_autoptr(GString) head = g_string_new(NULL);
    json_t *tasks = json_array();

    for (guint i = 0; i < state->entries->len; i++) {
        const CvSessionStateEntry *entry = state->entries->pdata[i];
        const char *output = entry->result ? entry->result->output : NULL;

        json_array_append_new(tasks, cv_session_json_task(state, entry, output));
    }
    json_object_set_new(session, "tasks", tasks);
    cv_json_append(head, session);
    g_string_truncate(head, head->len - strlen("}"));
    fprintf(stream, "%s,\"events\":[", head->str);
    fputs(g_strdelimit(g_strchomp(events->str), "\n", ','), stream);
    fputs("]}\n", stream);
}

void cv_export_write(CvExport *export, FILE *stream)
{
    if (export->is_json)
        write_json(export, stream);
    else
        write_markdown(export, stream);
}

void cv_export_free(CvExport *export)
{
    g_ptr_array_unref(export->parts);
    g_free(export);
}
