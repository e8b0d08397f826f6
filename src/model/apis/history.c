#include "model/apis/history.h"

#include <string.h>

#include "base/text.h"

enum {
    /* An ID of nine letters and digits is valid in every API. */
    SUBSTITUTE_ID_LENGTH = 9,
};

json_t *cv_history_state(const CvRequestSettings *settings, const CvMessage *message)
{
    if (!message->provider_state)
        return NULL;

    g_autoptr(json_t) tagged = cv_json_object_or_empty(message->provider_state);

    return json_incref(json_object_get(tagged, settings->source));
}

GHashTable *cv_history_ids_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static bool meets_rule(const char *id, const CvIdRule *rule)
{
    size_t length = 0;

    while (id[length] && (g_ascii_isalnum(id[length]) || strchr(rule->punctuation, id[length])))
        length++;
    return !id[length] && length >= rule->min_length && length <= rule->max_length;
}

const char *cv_history_fit_id(GHashTable *used, const char *id, const CvIdRule *rule)
{
    char *fitted = g_strdup(id);

    while (!meets_rule(fitted, rule) || g_hash_table_contains(used, fitted)) {
        g_autofree char *seed = g_strdup_printf("%s %u", fitted, g_hash_table_size(used));

        g_free(fitted);
        fitted = g_compute_checksum_for_string(G_CHECKSUM_SHA256, seed, -1);
        fitted[SUBSTITUTE_ID_LENGTH] = '\0';
    }
    g_hash_table_add(used, fitted);
    return fitted;
}

/* An image that an API refuses would stay in the history, and fail every later request. */
static bool can_send(const CvRequestSettings *settings, const CvMessage *result, guint index)
{
    static const char *const types[] = {"image/png", "image/jpeg", "image/webp", NULL};
    const CvImage *image = &g_array_index(result->images, CvImage, index);

    return settings->sees_images && !result->is_error &&
           g_strv_contains(types, image->media_type) && cv_image_is_acceptable(image);
}

/* The result is cached on the call, since parsing every past call for every request would be most
 * of a long conversation's cost. The message is shared, but no other thread reads the cache. */
static bool is_sound(const CvToolCall *call)
{
    if (!call->is_sound) {
        g_autoptr(json_t) parsed = json_loads(call->arguments, JSON_REJECT_DUPLICATES, NULL);

        ((CvToolCall *)call)->is_sound = json_is_object(parsed);
    }
    return call->is_sound;
}

const char *cv_history_arguments_text(const CvToolCall *call)
{
    if (is_sound(call))
        return call->arguments;

    g_autoptr(json_t) repaired = cv_json_parse(call->arguments, strlen(call->arguments), NULL);

    return json_is_object(repaired) ? call->arguments : "{}";
}

json_t *cv_history_arguments(const CvToolCall *call)
{
    return is_sound(call) ? cv_json_freeze_text(call->arguments)
                          : cv_json_object_or_empty(call->arguments);
}

json_t *cv_history_result_text(const CvRequestSettings *settings, const CvMessage *result)
{
    size_t left_out = 0;

    for (guint i = 0; result->images && i < result->images->len; i++)
        left_out += !can_send(settings, result, i);
    if (left_out == 0)
        return cv_json_text(result->text);

    g_autofree char *text = g_strdup_printf("%s\n[%zu image%s cannot be shown to this model]",
                                            result->text, left_out, cv_plural(left_out));

    return cv_json_text(text);
}

void cv_history_append_images(const CvRequestSettings *settings, const CvMessage *result,
                              CvImageFn encode, json_t *parts)
{
    for (guint i = 0; result->images && i < result->images->len; i++) {
        if (can_send(settings, result, i))
            json_array_append_new(parts, encode(&g_array_index(result->images, CvImage, i)));
    }
}

json_t *cv_history_content(const CvRequestSettings *settings, const CvMessage *message,
                           const char *text_type, CvImageFn encode)
{
    g_autoptr(json_t) parts = json_array();
    json_t *text = cv_history_result_text(settings, message);

    cv_history_append_images(settings, message, encode, parts);
    if (json_array_size(parts) == 0)
        return text;
    json_array_insert_new(parts, 0, json_pack("{ss so}", "type", text_type, "text", text));
    return g_steal_pointer(&parts);
}

json_t *cv_history_image_url(const CvImage *image)
{
    return json_sprintf("data:%s;base64,%s", image->media_type, image->base64);
}
