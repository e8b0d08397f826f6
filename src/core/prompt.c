#include "core/prompt.h"

#include <string.h>

enum {
    /* What Anthropic counts for a large image. The others count less. */
    TOKENS_PER_IMAGE = 1600
};

size_t cv_prompt_bytes(const CvPrompt *prompt)
{
    size_t bytes = strlen(prompt->system);

    for (guint i = 0; i < prompt->history->len; i++)
        bytes += cv_message_bytes(prompt->history->pdata[i]);
    return bytes;
}

size_t cv_prompt_tool_bytes(const CvPrompt *prompt)
{
    g_autoptr(GString) schemas = g_string_new(NULL);
    size_t bytes = 0;

    for (guint i = 0; i < prompt->tools->len; i++) {
        const CvToolSpec *tool = prompt->tools->pdata[i];

        cv_json_append(schemas, tool->frozen ? tool->frozen : tool->parameters);
        bytes += strlen(tool->name) + strlen(tool->description);
    }
    return bytes + schemas->len;
}

int64_t cv_prompt_guess_tokens(const CvPrompt *prompt, int64_t last_count)
{
    size_t bytes = strlen(prompt->system) + cv_prompt_tool_bytes(prompt);
    size_t counted_bytes = 0;

    for (guint i = 0; i < prompt->history->len; i++) {
        const CvMessage *message = prompt->history->pdata[i];
        size_t images = message->images ? message->images->len : 0;

        bytes += cv_message_bytes(message) + images * TOKENS_PER_IMAGE * CV_GUESSED_BYTES_PER_TOKEN;
        if (message->role == CV_ROLE_ASSISTANT)
            counted_bytes = bytes;
    }

    int64_t by_size = (int64_t)(bytes / CV_GUESSED_BYTES_PER_TOKEN);
    int64_t growth = (int64_t)((bytes - counted_bytes) / CV_GUESSED_BYTES_PER_TOKEN);

    return counted_bytes > 0 ? MAX(by_size, last_count + growth) : by_size;
}
