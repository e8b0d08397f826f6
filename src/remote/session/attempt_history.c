#include "remote/session/attempt_history.h"

#include "base/names.h"
#include "base/text.h"
#include "remote/protocol.h"

static const char retelling[] =
    "You are taking over this conversation from another session, perhaps on another machine. What "
    "was done there may or may not have taken effect, and its files may not be here. Check what is "
    "done already, and then go on.";

static bool is_of_conversation(const CvEvent *record)
{
    return record->type == CV_EVENT_MESSAGE || record->type == CV_EVENT_TOOL_CALL ||
           record->type == CV_EVENT_TOOL_RESULT || record->type == CV_EVENT_COMPACTION;
}

/* A call is recorded before it is approved, so a denial removes the call from the list. */
static void note_effect(GPtrArray *called, const CvEvent *record)
{
    guint index = 0;

    if (record->type == CV_EVENT_ATTEMPT)
        g_ptr_array_set_size(called, 0);
    else if (record->type == CV_EVENT_TOOL_CALL && record->resume_data.has_effect)
        g_ptr_array_add(called, record->tool.call->name);
    else if (record->type == CV_EVENT_TOOL_DENIED &&
             g_ptr_array_find_with_equal_func(called, record->denial->tool, g_str_equal, &index))
        g_ptr_array_remove_index(called, index);
}

CvAttemptHistory cv_attempt_history_read(const GPtrArray *records)
{
    CvAttemptHistory earlier = {.conversation = cv_event_array_new(), .effects = g_ptr_array_new()};
    g_autoptr(GPtrArray) called = g_ptr_array_new();

    for (guint i = 0; i < records->len; i++) {
        CvEvent *record = records->pdata[i];

        note_effect(called, record);
        if (is_of_conversation(record))
            g_ptr_array_add(earlier.conversation, cv_event_ref(record));
        else if (record->type == CV_EVENT_ATTEMPT)
            earlier.attempt_record = record;
    }
    for (guint i = 0; i < called->len; i++) {
        if (!cv_names_contain(earlier.effects, called->pdata[i]))
            g_ptr_array_add(earlier.effects, called->pdata[i]);
    }
    if (earlier.attempt_record)
        cv_event_ref(earlier.attempt_record);
    return earlier;
}

bool cv_attempt_history_attempt_is(const CvAttemptHistory *earlier, const char *state)
{
    return earlier->attempt_record &&
           cv_json_text_is(earlier->attempt_record->details, "state", state);
}

json_t *cv_attempt_history_pack(const CvAttemptHistory *earlier)
{
    json_t *messages = json_array();

    for (guint i = 0; earlier->conversation && i < earlier->conversation->len; i++)
        json_array_append_new(messages, cv_event_pack(earlier->conversation->pdata[i]));
    return messages;
}

static void append_part(GString *text, const char *tag, const char *part)
{
    if (!cv_text_is_blank(part))
        g_string_append_printf(text, "\n\n<%s>\n%s\n</%s>", tag, part, tag);
}

/* An earlier retelling holds all that came before it. */
char *cv_attempt_history_retell(const CvAttemptHistory *earlier, const char *message)
{
    GString *text = g_string_new(retelling);

    for (guint i = 0; earlier->conversation && i < earlier->conversation->len; i++) {
        const CvEvent *record = earlier->conversation->pdata[i];

        if (record->type != CV_EVENT_MESSAGE)
            continue;
        if (record->message->role == CV_ROLE_ASSISTANT)
            append_part(text, "you_said", record->message->text);
        else if (g_str_has_prefix(record->message->text, retelling))
            g_string_assign(text, record->message->text);
        else
            append_part(text, "you_were_told", record->message->text);
    }
    cv_text_append_paragraph(text, message);
    return g_string_free(text, FALSE);
}

void cv_attempt_history_clear(CvAttemptHistory *earlier)
{
    g_clear_pointer(&earlier->conversation, g_ptr_array_unref);
    g_clear_pointer(&earlier->attempt_record, cv_event_unref);
    g_clear_pointer(&earlier->effects, g_ptr_array_unref);
}
