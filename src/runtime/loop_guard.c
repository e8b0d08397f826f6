#include "runtime/loop_guard.h"

#include <string.h>

/* Parsed, so that spacing and the order of keys make no difference. */
static json_t *describe_call(const CvToolCall *call)
{
    json_t *arguments = cv_json_parse(call->arguments, strlen(call->arguments), NULL);

    return json_pack("[s o]", call->name, arguments ? arguments : cv_json_text(call->arguments));
}

int cv_loop_guard_count(CvLoopGuard *guard, const CvMessage *reply, const CvToolbox *toolbox)
{
    g_autoptr(json_t) calls = json_array();

    for (size_t i = 0; i < reply->call_count; i++) {
        const CvTool *tool = cv_toolbox_find(toolbox, reply->calls[i].name);

        if (!tool || !tool->is_polling)
            json_array_append_new(calls, describe_call(&reply->calls[i]));
    }
    if (json_array_size(calls) == 0)
        return 0;
    if (!json_equal(calls, guard->last_calls)) {
        cv_loop_guard_clear(guard);
        guard->last_calls = g_steal_pointer(&calls);
    }
    return ++guard->repeats;
}

void cv_loop_guard_clear(CvLoopGuard *guard)
{
    json_decref(guard->last_calls);
    *guard = (CvLoopGuard){0};
}
