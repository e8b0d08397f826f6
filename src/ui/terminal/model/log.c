#include "ui/terminal/model/log.h"

#include <string.h>

#include "base/clip.h"
#include "base/text.h"
#include "ui/terminal/panels/call_text.h"
#include "ui/terminal/text/reply_split.h"

enum {
    MAX_TEXT_BYTES = 16 * 1024,
    MAX_NAME_CHARACTERS = 128,
    ENTRY_OVERHEAD_BYTES = 256,
};

static void free_entry(void *data)
{
    CvEntry *entry = data;

    g_string_free(entry->text, TRUE);
    g_free(entry->call.id);
    g_free(entry->call.tool);
    g_free(entry->call.details);
    g_free(entry->call.result);
    g_free(entry);
}

void cv_log_init(CvLog *log, size_t max_bytes)
{
    *log = (CvLog){.entries = g_ptr_array_new_with_free_func(free_entry),
                   .max_bytes = max_bytes,
                   .open_entry = SIZE_MAX};
}

void cv_log_clear(CvLog *log)
{
    g_ptr_array_unref(log->entries);
}

size_t cv_log_end(const CvLog *log)
{
    return log->first + log->entries->len;
}

CvEntry *cv_log_entry(const CvLog *log, size_t number)
{
    bool is_held = number >= log->first && number < cv_log_end(log);

    return is_held ? log->entries->pdata[number - log->first] : NULL;
}

static bool is_running_call(const CvEntry *entry)
{
    return entry->kind == CV_ENTRY_CALL && !entry->call.result;
}

static size_t length_of(const char *text)
{
    return text ? strlen(text) : 0;
}

static void note_change(CvLog *log, CvEntry *entry)
{
    log->bytes -= entry->counted_bytes;
    entry->counted_bytes = ENTRY_OVERHEAD_BYTES + entry->text->len + length_of(entry->call.id) +
                           length_of(entry->call.details) + length_of(entry->call.result);
    log->bytes += entry->counted_bytes;
    entry->revision++;
}

/* Drops an eighth more than is needed, so that dropping is rare. */
static void drop_oldest(CvLog *log)
{
    guint count = 0;

    if (log->bytes <= log->max_bytes)
        return;
    while (log->bytes > log->max_bytes / 8 * 7 && count + 1 < log->entries->len) {
        const CvEntry *entry = log->entries->pdata[count++];

        log->bytes -= entry->counted_bytes;
        log->running_calls -= is_running_call(entry);
    }
    g_ptr_array_remove_range(log->entries, 0, count);
    log->first += count;
}

static CvEntry *add_entry(CvLog *log, CvEntryKind kind, const char *text)
{
    CvEntry *entry = g_new(CvEntry, 1);

    *entry = (CvEntry){.kind = kind, .text = g_string_new(text)};
    g_ptr_array_add(log->entries, entry);
    note_change(log, entry);
    return entry;
}

void cv_log_add(CvLog *log, CvEntryKind kind, CvInk ink, const char *text)
{
    g_autofree char *clipped = cv_clip_string(text, MAX_TEXT_BYTES);

    add_entry(log, kind, clipped)->ink = ink;
    drop_oldest(log);
}

void cv_log_note(CvLog *log, CvInk ink, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *text = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    cv_log_add(log, CV_ENTRY_NOTE, ink, text);
}

static CvEntry *open_entry(CvLog *log, CvEntryKind kind)
{
    CvEntry *entry = cv_log_entry(log, log->open_entry);

    if (entry && entry->kind == kind)
        return entry;
    log->open_entry = cv_log_end(log);
    return add_entry(log, kind, NULL);
}

static void split(CvLog *log, CvEntry *entry)
{
    bool is_joined = false;
    g_autofree char *rest = cv_reply_split(entry->text, &is_joined);

    log->open_entry = cv_log_end(log);
    add_entry(log, entry->kind, rest)->is_joined = is_joined;
}

void cv_log_stream(CvLog *log, CvEntryKind kind, const char *text, size_t length)
{
    while (length > 0) {
        CvEntry *entry = open_entry(log, kind);
        size_t taken = MIN(length, MAX_TEXT_BYTES - entry->text->len);

        g_string_append_len(entry->text, text, (gssize)taken);
        text += taken;
        length -= taken;
        if (entry->text->len == MAX_TEXT_BYTES)
            split(log, entry);
        note_change(log, entry);
        drop_oldest(log);
    }
}

void cv_log_end_message(CvLog *log)
{
    log->message_start = cv_log_end(log);
    log->open_entry = SIZE_MAX;
}

void cv_log_void_message(CvLog *log)
{
    for (size_t number = MAX(log->message_start, log->first); number < cv_log_end(log); number++) {
        CvEntry *entry = cv_log_entry(log, number);

        if (entry->kind == CV_ENTRY_REPLY || entry->kind == CV_ENTRY_THOUGHT) {
            g_string_free(entry->text, TRUE);
            entry->text = g_string_new(NULL);
            note_change(log, entry);
        }
    }
    cv_log_end_message(log);
}

void cv_log_start_call(CvLog *log, const CvToolCall *call, const json_t *arguments,
                       const char *subject)
{
    g_autofree char *usual_subject = cv_call_text_subject(arguments);
    CvEntry *entry = add_entry(log, CV_ENTRY_CALL, subject ? subject : usual_subject);

    entry->call.id = g_strdup(call->id);
    entry->call.tool = cv_text_one_line(call->name, MAX_NAME_CHARACTERS);
    entry->call.details = cv_call_text_brief_details(call->name, arguments, MAX_TEXT_BYTES);
    log->running_calls++;
    log->open_entry = SIZE_MAX;
    note_change(log, entry);
    drop_oldest(log);
}

/* Returns the running calls in an owned array, the latest first. */
static GPtrArray *find_running_calls(const CvLog *log)
{
    GPtrArray *calls = g_ptr_array_new();

    for (guint i = log->entries->len; i > 0 && calls->len < log->running_calls; i--) {
        if (is_running_call(log->entries->pdata[i - 1]))
            g_ptr_array_add(calls, log->entries->pdata[i - 1]);
    }
    return calls;
}

static void end_call(CvLog *log, CvEntry *entry, const char *result, bool is_error)
{
    entry->call.result = cv_clip_string(result, MAX_TEXT_BYTES);
    entry->call.is_error = is_error;
    log->running_calls--;
    note_change(log, entry);
}

void cv_log_end_call(CvLog *log, const char *id, const CvMessage *result)
{
    g_autoptr(GPtrArray) calls = find_running_calls(log);

    /* Should a model repeat an ID, the earliest call gets the first result. */
    for (guint i = calls->len; i > 0; i--) {
        CvEntry *entry = calls->pdata[i - 1];

        if (g_strcmp0(entry->call.id, id) == 0) {
            end_call(log, entry, result->text, result->is_error);
            break;
        }
    }
    drop_oldest(log);
}

void cv_log_abandon_calls(CvLog *log)
{
    g_autoptr(GPtrArray) calls = find_running_calls(log);
    bool is_error = true;

    for (guint i = 0; i < calls->len; i++)
        end_call(log, calls->pdata[i], "It ended with no result.", is_error);
    drop_oldest(log);
}

void cv_log_retitle_calls(CvLog *log, const char *tool, const char *subject)
{
    g_autoptr(GPtrArray) calls = find_running_calls(log);

    for (guint i = 0; i < calls->len; i++) {
        CvEntry *entry = calls->pdata[i];

        if (strcmp(entry->call.tool, tool) == 0) {
            g_string_assign(entry->text, subject);
            note_change(log, entry);
        }
    }
}
