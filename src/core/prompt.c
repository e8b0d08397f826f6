#include "core/prompt.h"

#include <string.h>

size_t cv_prompt_bytes(const CvPrompt *prompt)
{
    size_t bytes = strlen(prompt->system);

    for (guint i = 0; i < prompt->history->len; i++)
        bytes += cv_message_bytes(prompt->history->pdata[i]);
    return bytes;
}
