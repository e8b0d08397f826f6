#include "tools/mcp/definition.h"

#include <string.h>

#include "base/text.h"
#include "core/prompt.h"

enum {
    MAX_NAME_BYTES = 64,
    DIGEST_BYTES = 8,
};

/* A name that is too long ends in a digest, so that two with one beginning still differ. */
static char *make_name(const char *prefix, const char *original)
{
    GString *name = g_string_new(original);

    if (!cv_text_is_blank(prefix))
        g_string_printf(name, "%s_%s", prefix, original);

    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name->str, -1);
    bool is_ascii = g_str_is_ascii(name->str);

    g_strcanon(name->str, CV_NAME_CHARACTERS, '_');
    if (!g_ascii_isalpha(name->str[0]) && name->str[0] != '_')
        g_string_prepend_c(name, '_');
    if (name->len > MAX_NAME_BYTES || !is_ascii) {
        g_string_truncate(name, MAX_NAME_BYTES - DIGEST_BYTES - 1);
        g_string_append_printf(name, "_%.*s", DIGEST_BYTES, digest);
    }
    return g_string_free(name, FALSE);
}

/* Some APIs refuse an object with no `properties`. All else is passed on as it is. */
static json_t *make_schema(json_t *written)
{
    json_t *schema = json_is_object(written) ? json_copy(written) : json_object();

    json_object_set_new(schema, "type", json_string("object"));
    if (!json_is_object(json_object_get(schema, "properties")))
        json_object_set_new(schema, "properties", json_object());
    return schema;
}

static char **make_rule_names(char *const *server_names, const char *original, const char *name)
{
    GPtrArray *names = g_ptr_array_new();

    for (; *server_names; server_names++) {
        g_ptr_array_add(names, g_strdup_printf("mcp:%s:%s", *server_names, original));
        g_ptr_array_add(names, g_strdup_printf("mcp:%s:%s", *server_names, name));
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}

CvTool *cv_mcp_tool_new(const json_t *definition, const char *prefix, char *const *server_names)
{
    const char *original = cv_json_get_text(definition, "name");
    const char *description = cv_json_get_text(definition, "description");
    const json_t *hint =
        json_object_get(json_object_get(definition, "annotations"), "readOnlyHint");

    if (cv_text_is_blank(original))
        return NULL;

    CvTool *tool = g_new(CvTool, 1);

    *tool = (CvTool){.name = make_name(prefix, original),
                     .original_name = g_strdup(original),
                     .description = g_strdup(description ? description : ""),
                     .schema = make_schema(json_object_get(definition, "inputSchema")),
                     .access = json_is_true(hint) ? CV_ACCESS_READ : CV_ACCESS_WRITE};
    tool->rule_names = (const char *const *)make_rule_names(server_names, original, tool->name);
    return tool;
}

void cv_mcp_tool_free(CvTool *tool)
{
    g_free((char *)tool->name);
    g_free((char *)tool->original_name);
    g_free((char *)tool->description);
    g_strfreev((char **)tool->rule_names);
    json_decref(tool->schema);
    g_free(tool);
}

static bool allows_null(const json_t *property)
{
    g_autofree char *text = property ? cv_json_dump(property) : NULL;

    return text &&
           (strstr(text, "\"null\"") || json_is_true(json_object_get(property, "nullable")));
}

json_t *cv_mcp_tool_arguments(const json_t *schema, json_t *arguments)
{
    const json_t *properties = json_object_get(schema, "properties");
    json_t *kept = json_object();
    const char *name = NULL;
    json_t *value = NULL;

    json_object_foreach (arguments, name, value) {
        if (!json_is_null(value) || allows_null(json_object_get(properties, name)))
            json_object_set(kept, name, value);
    }
    return kept;
}
