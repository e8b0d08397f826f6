#include "runtime/agent/compaction_plan.h"

#include <string.h>

#include "base/clip.h"

enum {
    MIN_CUT_BYTES = 200
};

static CvMessage *at(const GPtrArray *history, guint index)
{
    return history->pdata[index];
}

static bool is_result(const CvMessage *message)
{
    return message->role == CV_ROLE_TOOL || message->role == CV_ROLE_NOTICE;
}

static bool is_request(const CvMessage *message)
{
    return message->role == CV_ROLE_USER && !message->is_implicit;
}

static size_t bytes_from(const GPtrArray *history, guint first, size_t result_cap)
{
    size_t bytes = 0;

    for (guint i = first; i < history->len; i++) {
        size_t own = cv_message_bytes(at(history, i));

        bytes += is_result(at(history, i)) ? MIN(own, result_cap) : own;
    }
    return bytes;
}

/* The start of the last reply, if the model has yet to act on what followed it. */
static guint find_unread(const GPtrArray *history)
{
    guint index = history->len - 1;

    while (index > 0 && at(history, index)->role == CV_ROLE_TOOL)
        index--;
    if (index > 0 && at(history, index)->role == CV_ROLE_NOTICE &&
        at(history, index - 1)->role == CV_ROLE_TOOL) {
        while (at(history, --index)->role == CV_ROLE_TOOL)
            continue;
    }
    return index;
}

static guint extend_tail(const GPtrArray *history, guint first, size_t budget)
{
    size_t bytes = bytes_from(history, first, G_MAXSIZE);

    for (guint i = first; i-- > 0;) {
        bytes += cv_message_bytes(at(history, i));
        if (bytes > budget)
            break;
        if (at(history, i)->role != CV_ROLE_TOOL)
            first = i;
    }
    return first;
}

static void fill_tail(CvCompactionPlan *plan, const GPtrArray *history, guint first, size_t cap)
{
    for (guint i = first; i < history->len; i++) {
        CvMessage *message = at(history, i);
        bool is_cut = is_result(message) && strlen(message->text) > cap;

        plan->has_cut |= is_cut;
        g_ptr_array_add(plan->tail,
                        is_cut ? cv_message_with_text(message, cv_clip_string(message->text, cap))
                               : cv_message_ref(message));
    }
}

/* The latest request is pinned whatever its size; the first too if it is short, since later ones
 * often only amend it. */
static void fill_older(CvCompactionPlan *plan, const GPtrArray *history, guint end, size_t room)
{
    guint latest = history->len - 1;

    while (latest > 0 && !is_request(at(history, latest)))
        latest--;
    for (guint i = 0; i < end; i++) {
        CvMessage *message = at(history, i);

        g_ptr_array_add(plan->older, cv_message_ref(message));
        if (is_request(message) &&
            (i == latest || (i == 0 && cv_message_bytes(message) < room / 8)))
            g_ptr_array_add(plan->pinned, cv_message_ref(message));
    }
}

CvCompactionPlan cv_compaction_plan(const GPtrArray *history, size_t room)
{
    CvCompactionPlan plan = {
        .pinned = cv_history_new(), .older = cv_history_new(), .tail = cv_history_new()};
    guint first = find_unread(history);
    size_t cap = MAX(room / 2, MIN_CUT_BYTES);

    while (cap > MIN_CUT_BYTES && bytes_from(history, first, cap) > room / 2)
        cap = MAX(cap * 3 / 4, MIN_CUT_BYTES);
    /* Calls cannot be cut, so a reply that is still too long is summarised with the rest. */
    if (bytes_from(history, first, cap) > room / 2 && !is_request(at(history, first)))
        first = history->len;
    else
        first = extend_tail(history, first, room / 4);
    fill_older(&plan, history, first, room);
    fill_tail(&plan, history, first, cap);
    return plan;
}

bool cv_compaction_plan_needs_summary(const CvCompactionPlan *plan)
{
    return plan->older->len > plan->pinned->len;
}

static void render_message(GString *out, const CvMessage *message, size_t cap)
{
    static const char *const speakers[] = {
        [CV_ROLE_USER] = "user",
        [CV_ROLE_NOTICE] = "finished tasks",
        [CV_ROLE_ASSISTANT] = "agent",
        [CV_ROLE_TOOL] = "result",
    };
    g_autofree char *text = cv_clip_string(message->text, cap);

    g_string_append_printf(out, "[%s]\n%s\n", speakers[message->role], text);
    for (size_t i = 0; i < message->call_count; i++) {
        g_autofree char *arguments = cv_clip_string(message->calls[i].arguments, cap);

        g_string_append_printf(out, "[call of %s] %s\n", message->calls[i].name, arguments);
    }
}

char *cv_compaction_plan_render(const CvCompactionPlan *plan, size_t limit)
{
    g_autoptr(GString) out = g_string_new(NULL);

    limit = MAX(limit, MIN_CUT_BYTES);
    for (size_t cap = limit; cap >= MIN_CUT_BYTES; cap = cap * 3 / 4) {
        g_string_truncate(out, 0);
        for (guint i = 0; i < plan->older->len; i++)
            render_message(out, at(plan->older, i), cap);
        if (out->len <= limit)
            break;
    }
    return cv_clip_string(out->str, limit);
}

static void add_all(GPtrArray *history, const GPtrArray *messages)
{
    for (guint i = 0; i < messages->len; i++)
        g_ptr_array_add(history, cv_message_ref(at(messages, i)));
}

GPtrArray *cv_compaction_plan_apply(const CvCompactionPlan *plan, const char *summary)
{
    GPtrArray *history = cv_history_new();

    add_all(history, plan->pinned);
    if (summary) {
        CvMessage *message = cv_message_new(
            CV_ROLE_USER,
            g_strconcat("Earlier messages were replaced by this summary, to make room. Go on from "
                        "where it ends.\n\n",
                        summary, NULL));

        message->is_implicit = true;
        g_ptr_array_add(history, message);
    }
    add_all(history, plan->tail);
    return history;
}

void cv_compaction_plan_clear(CvCompactionPlan *plan)
{
    g_ptr_array_unref(plan->pinned);
    g_ptr_array_unref(plan->older);
    g_ptr_array_unref(plan->tail);
}
