#include "runtime/loop_guard.h"

#include <string.h>

/* FNV-1a. */
static uint64_t mix(uint64_t digest, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        digest = (digest ^ ((const guchar *)bytes)[i]) * UINT64_C(0x100000001b3);
    return digest;
}

static uint64_t chain(uint64_t digest, uint64_t part)
{
    return mix(digest, &part, sizeof part);
}

/* An object's members are summed, so that their order makes no difference. */
static uint64_t digest_value(json_t *value)
{
    uint64_t digest = chain(UINT64_C(0xcbf29ce484222325), json_typeof(value));
    json_int_t integer = json_integer_value(value);
    double real = json_real_value(value);
    const char *key = NULL;
    json_t *member = NULL;

    digest = mix(chain(digest, (uint64_t)integer), &real, sizeof real);
    digest = mix(digest, json_string_value(value), json_string_length(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        digest = chain(digest, digest_value(json_array_get(value, i)));
    json_object_foreach (value, key, member)
        digest += mix(digest_value(member), key, strlen(key) + 1);
    return digest;
}

static uint64_t digest_call(const CvToolCall *call)
{
    g_autoptr(json_t) arguments = cv_json_parse(call->arguments, strlen(call->arguments), NULL);

    if (!arguments)
        arguments = cv_json_text(call->arguments);
    return mix(digest_value(arguments), call->name, strlen(call->name));
}

CvRepetition cv_loop_guard_count(CvLoopGuard *guard, const CvMessage *reply,
                                 const CvToolbox *toolbox)
{
    uint64_t digest = 0;
    const char *first = NULL;

    for (size_t i = 0; i < reply->call_count; i++) {
        const CvTool *tool = cv_toolbox_find(toolbox, reply->calls[i].name);

        if (tool && tool->is_polling)
            continue;
        digest = chain(digest, digest_call(&reply->calls[i]));
        if (!first)
            first = reply->calls[i].name;
    }
    if (!first)
        return (CvRepetition){0};
    if (digest != guard->last_digest)
        *guard = (CvLoopGuard){.last_digest = digest};
    return (CvRepetition){++guard->repeats, first};
}
