#include "tools/json_fit.h"

#include <string.h>

#include "base/text.h"

/* Returns an upper bound. */
static size_t escaped_size(char byte)
{
    if (byte == '"' || byte == '\\' || byte == '\n' || byte == '\r' || byte == '\t')
        return strlen("\\n");
    return (guchar)byte < ' ' ? strlen("\\u0000") : 1;
}

size_t cv_json_escaped_size(const char *text)
{
    size_t size = 0;

    for (; *text; text++)
        size += escaped_size(*text);
    return size;
}

size_t cv_json_fit(const char *text, size_t room)
{
    size_t length = 0;

    for (size_t used = 0; text[length]; length++) {
        used += escaped_size(text[length]);
        if (used > room)
            break;
    }
    return cv_text_fit(text, strlen(text), length);
}
