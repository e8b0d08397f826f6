#include "tools/mcp/definition.h"

#include <string.h>

#include "base/text.h"
#include "core/prompt.h"
#include "tools/mcp/schema_repair.h"

enum {
    MAX_NAME_BYTES = 64,
    DIGEST_BYTES = 8,
};

typedef struct {
    CvTool tool; /* first, so the handle converts back */
    json_t *server_schema;
    json_t *original_parameters; /* by the name that the model sees, where that differs */
} Tool;

/* A name that is too long ends in a digest, so that names with a common prefix still differ. */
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

/* Returns an owned name that Anthropic accepts for a parameter, and that `taken` lacks. */
static char *make_parameter_name(const char *original, const json_t *taken)
{
    GString *name = g_string_new(*original ? original : "_");

    g_strcanon(name->str, CV_NAME_CHARACTERS ".", '_');
    if (strcmp(name->str, original) == 0 && name->len <= MAX_NAME_BYTES)
        return g_string_free(name, FALSE);
    if (name->len > MAX_NAME_BYTES || !g_str_is_ascii(original) ||
        json_object_get(taken, name->str)) {
        g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, original, -1);

        g_string_truncate(name, MAX_NAME_BYTES - DIGEST_BYTES - 1);
        g_string_append_printf(name, "_%.*s", DIGEST_BYTES, digest);
    }
    return g_string_free(name, FALSE);
}

static void rename_parameter(Tool *tool, const char *original, const char *name)
{
    json_t *properties = json_object_get(tool->tool.schema, "properties");
    const json_t *required = json_object_get(tool->tool.schema, "required");

    cv_json_set_text(tool->original_parameters, name, original);
    json_object_set(properties, name, json_object_get(properties, original));
    json_object_del(properties, original);
    for (size_t i = 0; i < json_array_size(required); i++) {
        if (strcmp(json_string_value(json_array_get(required, i)), original) == 0)
            json_string_set(json_array_get(required, i), name);
    }
}

static void set_schema(Tool *tool, const json_t *written)
{
    const char *original = NULL;
    const json_t *property = NULL;

    tool->server_schema = cv_mcp_schema_repair(written);
    tool->tool.schema = json_deep_copy(tool->server_schema);
    tool->original_parameters = json_object();
    json_object_foreach (json_object_get(tool->server_schema, "properties"), original, property) {
        g_autofree char *name =
            make_parameter_name(original, json_object_get(tool->tool.schema, "properties"));

        if (strcmp(name, original) != 0)
            rename_parameter(tool, original, name);
    }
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

    Tool *whole = g_new(Tool, 1);
    CvTool *tool = &whole->tool;

    *tool = (CvTool){.name = make_name(prefix, original),
                     .original_name = g_strdup(original),
                     .description = g_strdup(description ? description : ""),
                     .access = json_is_true(hint) ? CV_ACCESS_READ : CV_ACCESS_WRITE};
    set_schema(whole, json_object_get(definition, "inputSchema"));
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
    json_decref(((Tool *)tool)->server_schema);
    json_decref(((Tool *)tool)->original_parameters);
    g_free(tool);
}

json_t *cv_mcp_tool_server_schema(const CvTool *tool)
{
    return ((const Tool *)tool)->server_schema;
}

static bool allows_null(const json_t *property)
{
    g_autofree char *text = property ? cv_json_dump(property) : NULL;

    return text &&
           (strstr(text, "\"null\"") || json_is_true(json_object_get(property, "nullable")));
}

json_t *cv_mcp_tool_arguments(const CvTool *tool, json_t *arguments)
{
    const json_t *properties = json_object_get(tool->schema, "properties");
    json_t *kept = json_object();
    const char *name = NULL;
    json_t *value = NULL;

    json_object_foreach (arguments, name, value) {
        const char *original = cv_json_get_text(((const Tool *)tool)->original_parameters, name);

        if (!json_is_null(value) || allows_null(json_object_get(properties, name)))
            json_object_set(kept, original ? original : name, value);
    }
    return kept;
}
