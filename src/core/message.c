#include "core/message.h"

#include <string.h>

#include "base/json.h"
#include "base/text.h"

CvMessage *cv_message_new(CvRole role, char *text)
{
    CvMessage *message = g_rc_box_new0(CvMessage);

    message->role = role;
    message->text = text;
    return message;
}

CvMessage *cv_message_with_text(const CvMessage *message, char *text)
{
    CvMessage *copy = cv_message_new(message->role, text);

    copy->is_implicit = message->is_implicit;
    copy->call_id = g_strdup(message->call_id);
    copy->is_error = message->is_error;
    return copy;
}

CvMessage *cv_message_ref(CvMessage *message)
{
    return g_rc_box_acquire(message);
}

static void clear(void *data)
{
    CvMessage *message = data;

    for (size_t i = 0; i < message->call_count; i++) {
        g_free(message->calls[i].id);
        g_free(message->calls[i].name);
        g_free(message->calls[i].arguments);
        g_free(message->calls[i].unmasked);
    }
    g_free(message->calls);
    g_free(message->text);
    g_free(message->provider_state);
    g_free(message->call_id);
    g_clear_pointer(&message->images, g_array_unref);
}

void cv_message_unref(CvMessage *message)
{
    g_rc_box_release_full(message, clear);
}

size_t cv_message_bytes(const CvMessage *message)
{
    size_t bytes = strlen(message->text);

    for (size_t i = 0; i < message->call_count; i++)
        bytes += strlen(message->calls[i].name) + strlen(message->calls[i].arguments);
    return bytes;
}

GPtrArray *cv_history_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)cv_message_unref);
}

static void append_word(GString *summary, const json_t *value)
{
    if (json_is_string(value))
        g_string_append_printf(summary, " %s", json_string_value(value));
}

char *cv_tool_call_summary(const char *name, const char *arguments, size_t max_characters)
{
    static const char *const telling_keys[] = {"cmd",   "command", "query",  "path",
                                               "paths", "agent",   "task_id"};
    g_autoptr(json_t) object = cv_json_object_or_empty(arguments);
    g_autoptr(GString) summary = g_string_new(name);

    for (size_t i = 0; i < G_N_ELEMENTS(telling_keys); i++) {
        const json_t *value = json_object_get(object, telling_keys[i]);

        append_word(summary, value);
        for (size_t item = 0; item < json_array_size(value); item++)
            append_word(summary, json_array_get(value, item));
    }
    return cv_text_one_line(summary->str, max_characters);
}
