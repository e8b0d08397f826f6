#include "mcp/headers.h"

#include <string.h>

static const char mark_key[] = "x-mcp-header";

/* The values of these keywords are data, so a key in them is never a mark. */
static const char *const data_keywords[] = {"const", "default", "enum", "examples", NULL};

static bool is_valid_mark(const json_t *property, GHashTable *seen)
{
    static const char *const types[] = {"string", "integer", "boolean", NULL};
    const char *name = cv_json_get_text(property, mark_key);
    const char *type = cv_json_get_text(property, "type");

    return name && type && g_strv_contains(types, type) &&
           g_regex_match_simple("^[A-Za-z0-9_!#$%&'*+.^`|~-]+\\z", name, G_REGEX_RAW, 0) &&
           g_hash_table_add(seen, g_ascii_strdown(name, -1));
}

static bool check_schema(json_t *schema, bool is_reachable, GHashTable *seen);

static bool check_properties(json_t *properties, bool is_reachable, GHashTable *seen)
{
    const char *name = NULL;
    json_t *property = NULL;

    json_object_foreach (properties, name, property) {
        if (!check_schema(property, is_reachable, seen))
            return false;
    }
    return true;
}

static bool check_keyword(json_t *schema, const char *keyword, bool is_reachable, GHashTable *seen)
{
    json_t *value = json_object_get(schema, keyword);

    if (strcmp(keyword, mark_key) == 0)
        return is_reachable && is_valid_mark(schema, seen);
    if (strcmp(keyword, "properties") == 0)
        return check_properties(value, is_reachable, seen);
    return g_strv_contains(data_keywords, keyword) || check_schema(value, false, seen);
}

/* A mark may stand only where a chain of `properties` leads. */
static bool check_schema(json_t *schema, bool is_reachable, GHashTable *seen)
{
    const char *keyword = NULL;
    json_t *value = NULL;

    for (size_t i = 0; i < json_array_size(schema); i++) {
        if (!check_schema(json_array_get(schema, i), false, seen))
            return false;
    }
    json_object_foreach (schema, keyword, value) {
        if (!check_keyword(schema, keyword, is_reachable, seen))
            return false;
    }
    return true;
}

bool cv_mcp_header_marks_are_valid(const json_t *schema)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    return check_schema((json_t *)schema, true, seen);
}

static bool can_go_as_it_is(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (!g_ascii_isprint(text[i]))
            return false;
    }
    return text[0] != ' ' && !g_str_has_suffix(text, " ") &&
           !(g_str_has_prefix(text, "=?base64?") && g_str_has_suffix(text, "?="));
}

static void add_header(GPtrArray *lines, const char *prefix, const char *name, const json_t *value)
{
    if (!value || json_is_null(value) || json_is_object(value) || json_is_array(value))
        return;

    g_autofree char *dumped = json_is_string(value) ? NULL : cv_json_dump(value);
    const char *text = dumped ? dumped : json_string_value(value);
    size_t length = dumped ? strlen(dumped) : json_string_length(value);
    g_autofree char *encoded = g_base64_encode((const guchar *)text, length);

    if (length == 0) /* libcurl's notation for a header with no value */
        g_ptr_array_add(lines, g_strdup_printf("%s%s;", prefix, name));
    else if (can_go_as_it_is(text, length))
        g_ptr_array_add(lines, g_strdup_printf("%s%s: %s", prefix, name, text));
    else
        g_ptr_array_add(lines, g_strdup_printf("%s%s: =?base64?%s?=", prefix, name, encoded));
}

static void add_arguments(GPtrArray *lines, const json_t *schema, const json_t *value)
{
    const char *mark = cv_json_get_text(schema, mark_key);
    const char *name = NULL;
    json_t *property = NULL;

    if (mark)
        add_header(lines, "Mcp-Param-", mark, value);
    json_object_foreach (json_object_get(schema, "properties"), name, property)
        add_arguments(lines, property, json_object_get(value, name));
}

void cv_mcp_add_mirror_headers(GPtrArray *lines, const json_t *message, const json_t *schema)
{
    const json_t *parameters = json_object_get(message, "params");

    add_header(lines, "Mcp-", "Method", json_object_get(message, "method"));
    add_header(lines, "Mcp-", "Name", json_object_get(parameters, "name"));
    add_arguments(lines, schema, json_object_get(parameters, "arguments"));
}

bool cv_mcp_header_says(const char *header, const char *text)
{
    g_autofree char *base64 = g_base64_encode((const guchar *)text, strlen(text));
    g_autofree char *encoded = g_strdup_printf("=?base64?%s?=", base64);

    return g_strcmp0(header, text) == 0 || g_strcmp0(header, encoded) == 0;
}
