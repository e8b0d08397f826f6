#include "core/prompt.h"

#include <string.h>

enum {
    /* Anthropic counts this much for a large image. Other providers count less. */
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

static size_t guess_tokens(size_t bytes, size_t frames)
{
    return bytes / CV_GUESSED_BYTES_PER_TOKEN + frames * CV_GUESSED_FRAME_TOKENS;
}

int64_t cv_prompt_guess_tokens(const CvPrompt *prompt, int64_t last_count)
{
    size_t tokens =
        guess_tokens(strlen(prompt->system) + cv_prompt_tool_bytes(prompt), prompt->tools->len);
    size_t up_to_last_reply = 0;

    for (guint i = 0; i < prompt->history->len; i++) {
        const CvMessage *message = prompt->history->pdata[i];
        size_t images = message->images ? message->images->len : 0;

        tokens += guess_tokens(cv_message_bytes(message), 1 + message->call_count) +
                  images * TOKENS_PER_IMAGE;
        if (message->role == CV_ROLE_ASSISTANT)
            up_to_last_reply = tokens;
    }
    if (up_to_last_reply == 0)
        return (int64_t)tokens;
    return MAX((int64_t)tokens, last_count + (int64_t)(tokens - up_to_last_reply));
}
