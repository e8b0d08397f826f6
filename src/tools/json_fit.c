#include "tools/json_fit.h"

#include <string.h>

#include "base/text.h"

static size_t escaped_size(char byte)
{
    if (strchr("\"\\\n\r\t", byte))
        return strlen("\\n");
    return g_ascii_iscntrl(byte) ? strlen("\\u0001") : 1;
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
