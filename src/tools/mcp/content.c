#include "tools/mcp/content.h"

#include <string.h>

#include "core/message.h"

static const char *text_or(const json_t *object, const char *key, const char *fallback)
{
    const char *text = cv_json_get_text(object, key);

    return text ? text : fallback;
}

static void append_string(GString *out, const json_t *string)
{
    if (!json_is_string(string))
        return;

    /* This replaces each NUL, which would end the text early. */
    g_autofree char *text =
        g_utf8_make_valid(json_string_value(string), (gssize)json_string_length(string));

    g_string_append(out, text);
}

/* The declared type is often wrong, so the first bytes decide. */
static void append_binary(GString *out, const json_t *block, const char *base64, GArray *images)
{
    const char *declared = text_or(block, "mimeType", "binary data");
    gsize length = 0;
    g_autofree guchar *bytes =
        g_str_has_prefix(declared, "image/") ? g_base64_decode(base64, &length) : NULL;
    const char *type = cv_image_type(bytes, length);
    g_autoptr(GError) error = NULL;

    if (!type)
        g_string_append_printf(out, "[%s left out: a model cannot read it]", declared);
    else if (!cv_images_add(images, bytes, length, &error))
        g_string_append_printf(out, "[%s left out: %s]", type, error->message);
    else
        g_string_append_printf(out, "[image %u: %s]", images->len, type);
}

static void append_resource(GString *out, const json_t *resource, GArray *images)
{
    const json_t *text = json_object_get(resource, "text");

    g_string_append_printf(out, "[resource %s]\n", text_or(resource, "uri", ""));
    if (json_is_string(text))
        append_string(out, text);
    else
        append_binary(out, resource, text_or(resource, "blob", ""), images);
}

static void append_link(GString *out, const json_t *link)
{
    const char *description = cv_json_get_text(link, "description");

    g_string_append_printf(out, "[%s](%s)", text_or(link, "name", "link"),
                           text_or(link, "uri", ""));
    if (description)
        g_string_append_printf(out, " %s", description);
}

static void append_block(GString *out, const json_t *block, GArray *images)
{
    if (out->len > 0)
        g_string_append_c(out, '\n');
    if (cv_json_text_is(block, "type", "text"))
        append_string(out, json_object_get(block, "text"));
    else if (cv_json_text_is(block, "type", "resource"))
        append_resource(out, json_object_get(block, "resource"), images);
    else if (cv_json_text_is(block, "type", "resource_link"))
        append_link(out, block);
    else
        append_binary(out, block, text_or(block, "data", ""), images);
}

static bool is_repeated_as_text(const json_t *structured, const json_t *blocks)
{
    /* Servers wrap a non-object value under one of these keys, and also send it as text. */
    bool is_wrapper = json_object_size(structured) == 1 && (json_object_get(structured, "result") ||
                                                            json_object_get(structured, "content"));

    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const char *text = cv_json_get_text(json_array_get(blocks, i), "text");
        g_autoptr(json_t) value = text ? cv_json_parse(text, strlen(text), NULL) : NULL;

        if ((text && is_wrapper) || json_equal(value, structured))
            return true;
    }
    return false;
}

char *cv_mcp_read_content(const json_t *result, GArray *images)
{
    const json_t *blocks = json_object_get(result, "content");
    const json_t *structured = json_object_get(result, "structuredContent");
    GString *out = g_string_new(NULL);

    for (size_t i = 0; i < json_array_size(blocks); i++)
        append_block(out, json_array_get(blocks, i), images);
    if (structured && !json_is_null(structured) && !is_repeated_as_text(structured, blocks)) {
        g_string_append(out, out->len > 0 ? "\n" : "");
        cv_json_append(out, structured);
    }
    if (out->len == 0)
        g_string_append(out, "(no output)");
    return g_string_free(out, FALSE);
}
