#include "runtime/call/history_limits.h"

#include <string.h>

#include "tools/tool.h"

enum {
    BYTES_PER_TOKEN = 4,
    MIN_RESULT_BYTES = 200,
};

static CvMessage *at(const GPtrArray *history, guint index)
{
    return history->pdata[index];
}

static guint find_last_reply(const GPtrArray *history)
{
    guint index = history->len - 1;

    while (index > 0 && at(history, index)->role != CV_ROLE_ASSISTANT)
        index--;
    return index;
}

/* Results go with their calls, or the API would refuse them. */
static guint find_first_kept(const GPtrArray *history, double count)
{
    guint first = count >= 1 && count < history->len ? history->len - (guint)count : 0;

    while (first < history->len && at(history, first)->role == CV_ROLE_TOOL)
        first++;
    return MIN(first, find_last_reply(history));
}

static void blank_old_results(GPtrArray *history, double tokens)
{
    double room = tokens * BYTES_PER_TOKEN;

    for (guint i = find_last_reply(history); i > 0; i--) {
        CvMessage *message = at(history, i);

        if (message->role != CV_ROLE_TOOL)
            continue;
        room -= (double)strlen(message->text);
        if (room < 0) {
            history->pdata[i] = cv_message_with_text(message, g_strdup("[content truncated]"));
            cv_message_unref(message);
        }
    }
}

/* The index before which images no longer fit in a request, or 0 if all do. */
static guint find_first_with_images(const GPtrArray *history)
{
    size_t count = 0;
    size_t bytes = 0;

    for (guint i = history->len; i-- > 0;) {
        const GArray *images = at(history, i)->images;

        count += images ? images->len : 0;
        bytes += images ? cv_images_base64_bytes(images) : 0;
        if (count > CV_MAX_IMAGES || bytes > CV_MAX_IMAGES_BASE64_BYTES)
            return i + 1;
    }
    return 0;
}

static void drop_old_images(GPtrArray *history)
{
    static const char note[] = "\n[Left out: its images, as there are too many later ones.]";

    for (guint i = find_first_with_images(history); i-- > 0;) {
        CvMessage *message = at(history, i);

        if (!message->images)
            continue;
        history->pdata[i] = cv_message_with_text(message, g_strconcat(message->text, note, NULL));
        cv_message_unref(message);
    }
}

GPtrArray *cv_history_limit(GPtrArray *history, const CvNode *agent)
{
    double count = cv_node_number(cv_node_get(agent, "num_history_items"), 0);
    double tokens = cv_node_number(cv_node_get(agent, "max_old_tool_call_tokens"), 0);

    if (history->len == 0 || (count < 1 && tokens < 1 && find_first_with_images(history) == 0))
        return g_ptr_array_ref(history);

    GPtrArray *limited = cv_history_new();
    guint first = find_first_kept(history, count);

    for (guint i = 0; i < history->len; i++) {
        if (i >= first || at(history, i)->role == CV_ROLE_USER)
            g_ptr_array_add(limited, cv_message_ref(at(history, i)));
    }
    if (tokens >= 1)
        blank_old_results(limited, tokens);
    drop_old_images(limited);
    return limited;
}

size_t cv_history_result_limit(const CvNode *agent)
{
    double tokens = cv_node_number(cv_node_get(agent, "max_tool_result_tokens"), 0);

    if (tokens < 1)
        return CV_MAX_RESULT_BYTES;
    return (size_t)CLAMP(tokens * BYTES_PER_TOKEN, MIN_RESULT_BYTES, CV_MAX_RESULT_BYTES);
}
