#include "model/reply.h"

#include <string.h>

#include "base/text.h"
#include "core/prompt.h"

enum {
    MAX_NAME_BYTES = 64
};

static void free_call(void *data)
{
    CvPartialCall *call = data;

    g_free(call->id);
    g_free(call->name);
    g_string_free(call->arguments, TRUE);
    g_free(call);
}

void cv_reply_init(CvReply *reply, const CvSecrets *secrets, CvDeltaFn on_delta, void *user)
{
    *reply = (CvReply){.text = g_string_new(NULL),
                       .held = {g_string_new(NULL), g_string_new(NULL)},
                       .calls = g_ptr_array_new_with_free_func(free_call),
                       .secrets = secrets,
                       .on_delta = on_delta,
                       .user = user};
}

static void append_without_nul(GString *out, const json_t *piece)
{
    const char *text = json_string_value(piece);
    size_t length = json_string_length(piece);

    if (strlen(text) == length) {
        g_string_append_len(out, text, (gssize)length);
        return;
    }

    g_autofree char *without_nul = g_utf8_make_valid(text, (gssize)length);

    g_string_append(out, without_nul);
}

/* Reports the first `length` bytes that the channel holds. */
static void release(CvReply *reply, CvChannel channel, size_t length)
{
    GString *held = reply->held[channel];

    if (length == 0)
        return;
    if (channel == CV_CHANNEL_TEXT)
        g_string_append_len(reply->text, held->str, (gssize)length);
    reply->on_delta(channel, held->str, length, reply->user);
    g_string_erase(held, 0, (gssize)length);
}

void cv_reply_add_text(CvReply *reply, CvChannel channel, const json_t *piece)
{
    reply->bytes += json_string_length(piece);
    if (json_string_length(piece) == 0)
        return;
    if (channel == CV_CHANNEL_REASONING || reply->think_tags.is_past_tags) {
        append_without_nul(reply->held[channel], piece);
        return;
    }

    g_autoptr(GString) text = g_string_new(NULL);

    append_without_nul(text, piece);
    cv_think_tags_feed(&reply->think_tags, text->str, reply->held[CV_CHANNEL_TEXT],
                       reply->held[CV_CHANNEL_REASONING]);
}

static void report_channel(CvReply *reply, CvChannel channel)
{
    if (reply->held[channel]->len > 0)
        release(reply, channel, cv_secrets_mask_pending(reply->secrets, reply->held[channel]));
}

void cv_reply_report(CvReply *reply)
{
    report_channel(reply, CV_CHANNEL_REASONING);
    report_channel(reply, CV_CHANNEL_TEXT);
}

CvPartialCall *cv_reply_add_call(CvReply *reply)
{
    CvPartialCall *call = g_new0(CvPartialCall, 1);

    call->arguments = g_string_new(NULL);
    call->reply_bytes = &reply->bytes;
    g_ptr_array_add(reply->calls, call);
    return call;
}

void cv_partial_call_add_arguments(CvPartialCall *call, const json_t *piece)
{
    size_t length = call->arguments->len;

    if (json_is_string(piece))
        append_without_nul(call->arguments, piece);
    else if (json_object_size(piece) > 0)
        cv_json_append(call->arguments, piece);
    *call->reply_bytes += call->arguments->len - length;
}

void cv_reply_set_stop(CvReply *reply, CvStop stop, const char *reason)
{
    if (!reason || !*reason)
        return;
    reply->stop = stop;
    cv_text_assign(&reply->stop_reason, reason);
}

/* Keys are masked before the message is cut for display, as a cut could leave part of a key. */
void cv_reply_fail(CvReply *reply, const json_t *event)
{
    g_autofree char *text = event ? cv_json_dump(event) : g_strdup("");
    g_autofree char *masked = cv_secrets_mask(reply->secrets, text);
    g_autoptr(json_t) error = cv_json_object_or_empty(masked);

    cv_failure_set_from_json(&reply->failure, 0, error);
}

void cv_reply_flush(CvReply *reply)
{
    cv_think_tags_flush(&reply->think_tags, reply->held[CV_CHANNEL_TEXT],
                        reply->held[CV_CHANNEL_REASONING]);
    cv_reply_report(reply);
    release(reply, CV_CHANNEL_REASONING, reply->held[CV_CHANNEL_REASONING]->len);
    release(reply, CV_CHANNEL_TEXT, reply->held[CV_CHANNEL_TEXT]->len);
}

static char *choose_id(const CvPartialCall *call, GHashTable *used)
{
    if (call->id && *call->id && g_hash_table_add(used, call->id))
        return g_strdup(call->id);
    return g_strdup_printf("call_%08x%08x", g_random_int(), g_random_int());
}

/* The APIs refuse a history in which a call has a name that no tool could have. */
static char *choose_name(const CvPartialCall *call, const CvSecrets *secrets)
{
    g_autofree char *masked =
        cv_secrets_mask(secrets, cv_text_is_blank(call->name) ? "unnamed" : call->name);

    return g_strcanon(g_strndup(masked, MIN(strlen(masked), MAX_NAME_BYTES)), CV_NAME_CHARACTERS,
                      '_');
}

CvMessage *cv_reply_to_message(const CvReply *reply)
{
    CvMessage *message = cv_message_new(CV_ROLE_ASSISTANT, g_strdup(reply->text->str));
    g_autoptr(GHashTable) used_ids = g_hash_table_new(g_str_hash, g_str_equal);

    message->call_count = reply->calls->len;
    message->calls = g_new(CvToolCall, message->call_count);
    for (size_t i = 0; i < message->call_count; i++) {
        const CvPartialCall *call = reply->calls->pdata[i];
        const char *arguments =
            cv_text_is_blank(call->arguments->str) ? "{}" : call->arguments->str;

        message->calls[i] = (CvToolCall){.id = choose_id(call, used_ids),
                                         .name = choose_name(call, reply->secrets),
                                         .arguments = cv_secrets_mask(reply->secrets, arguments)};
        if (strcmp(message->calls[i].arguments, arguments) != 0)
            message->calls[i].unmasked = g_strdup(arguments);
    }
    if (reply->provider_state) {
        g_autofree char *state = cv_json_dump(reply->provider_state);

        message->provider_state = cv_secrets_mask(reply->secrets, state);
    }
    return message;
}

void cv_reply_clear(CvReply *reply)
{
    cv_think_tags_clear(&reply->think_tags);
    g_free(reply->warning);
    g_free(reply->stop_reason);
    cv_failure_clear(&reply->failure);
    json_decref(reply->provider_state);
    g_string_free(reply->text, TRUE);
    g_string_free(reply->held[CV_CHANNEL_TEXT], TRUE);
    g_string_free(reply->held[CV_CHANNEL_REASONING], TRUE);
    g_ptr_array_unref(reply->calls);
}
