#include "jsonrpc/outline.h"

static void keep(CvOutline *outline, char byte)
{
    if (outline->length < sizeof outline->kept)
        outline->kept[outline->length++] = byte;
}

static void follow(CvOutline *outline, char byte)
{
    if (outline->is_after_backslash)
        outline->is_after_backslash = false;
    else if (outline->is_in_string && byte == '\\')
        outline->is_after_backslash = true;
    else if (byte == '"')
        outline->is_in_string = !outline->is_in_string;
    else if (!outline->is_in_string && (byte == '{' || byte == '['))
        outline->depth++;
    else if (!outline->is_in_string && (byte == '}' || byte == ']'))
        outline->depth--;
}

void cv_outline_feed(CvOutline *outline, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        size_t depth_before = outline->depth;

        if (depth_before == 0 && bytes[i] != '{')
            continue;
        follow(outline, bytes[i]);
        if (MIN(depth_before, outline->depth) <= 1)
            keep(outline, bytes[i]);
    }
}

json_t *cv_outline_parse(const CvOutline *outline)
{
    return cv_json_parse(outline->kept, outline->length, NULL);
}
