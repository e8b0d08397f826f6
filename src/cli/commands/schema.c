/* covey schema */
#include <stdio.h>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/setup/catalog.h"
#include "config/editor_schema.h"
#include "config/team_keys.h"
#include "harness/drivers.h"
#include "hooks/hook_set.h"
#include "tools/mcp/keys.h"
#include "tools/toolset_keys.h"

static const char introduction[] =
    "Usage: covey schema\n"
    "\n"
    "Print a JSON Schema of team files, with which an editor can complete and check keys.\n";

static const char closing[] = "Save it as covey.schema.json, and start a team file with:\n"
                              "  # yaml-language-server: $schema=covey.schema.json\n";

/* Returns the schema of a mapping whose `type` says which key table applies. */
static json_t *new_union(void)
{
    return json_pack("{s[ss] s[s] s{s{s[]}} s[]}", "type", "object", "null", "required", "type",
                     "properties", "type", "enum", "allOf");
}

static json_t *property(const json_t *object, const char *name)
{
    return json_object_get(json_object_get(object, "properties"), name);
}

static void add_variant(json_t *variants, const char *type, const CvShape *shape,
                        json_t *definitions)
{
    json_array_append_new(json_object_get(property(variants, "type"), "enum"), json_string(type));
    if (shape)
        json_array_append_new(json_object_get(variants, "allOf"),
                              json_pack("{s{s{s{ss}} s[s]} so}", "if", "properties", "type",
                                        "const", type, "required", "type", "then",
                                        cv_editor_schema(shape, type, definitions)));
}

static json_t *describe_toolset(json_t *definitions)
{
    json_t *variants = new_union();

    for (const CvToolsetType *const *type = cv_catalog_toolsets(); *type; type++) {
        if (!(*type)->is_implied)
            add_variant(variants, (*type)->name, (*type)->options, definitions);
    }
    for (const char *const *name = cv_lacking_toolsets; *name; name++)
        add_variant(variants, *name, NULL, definitions);
    return variants;
}

static json_t *describe_harness(json_t *definitions)
{
    json_t *variants = new_union();

    for (const CvDriver *const *driver = cv_drivers; *driver; driver++)
        add_variant(variants, (*driver)->name, (*driver)->options, definitions);
    return variants;
}

/* The team's key table leaves these keys open, since their tables are beside their code. */
static void fill_in(json_t *definitions)
{
    g_autoptr(GArray) hook_keys = cv_hook_set_keys();
    const CvShape hooks = {.kind = CV_SHAPE_OBJECT, .keys = &g_array_index(hook_keys, CvKey, 0)};
    const json_t *team = json_object_get(definitions, "team");
    const json_t *agent = json_object_get(definitions, "agents");

    json_object_set_new(definitions, "toolset", describe_toolset(definitions));
    json_object_set_new(property(agent, "toolsets"), "items",
                        cv_editor_schema_reference("toolset"));
    json_object_set_new(property(team, "toolsets"), "additionalProperties",
                        cv_editor_schema_reference("toolset"));
    json_object_set_new(property(team, "mcps"), "additionalProperties",
                        cv_editor_schema(&cv_mcp_toolset_shape, "mcp", definitions));
    json_object_update_new(property(agent, "harness"), describe_harness(definitions));
    json_object_update_new(property(agent, "hooks"),
                           cv_editor_schema(&hooks, "hooks", definitions));
}

static void print_schema(void)
{
    json_t *definitions = json_object();
    g_autoptr(json_t) schema = json_pack(
        "{ss ss s[o] so}", "$schema", "http://json-schema.org/draft-07/schema#", "title",
        "A team file of covey " CV_VERSION, "allOf",
        cv_editor_schema(&cv_team_shape, "team", definitions), "definitions", definitions);

    fill_in(definitions);

    g_autofree char *text = cv_json_dump(schema);

    puts(text);
}

static int schema_command(char **arguments, GError **error)
{
    g_auto(CvFlags) flags = {0};

    if (!cv_flags_parse(&flags, &cv_subcommand_schema, arguments, error))
        return CV_EXIT_SUCCESS;
    if (flags.operands[0]) {
        cv_fail(error, "covey schema takes no argument");
        return CV_EXIT_FAILURE;
    }
    print_schema();
    return CV_EXIT_SUCCESS;
}

const CvSubcommand cv_subcommand_schema = {.name = "schema",
                                           .bit = CV_IN_SCHEMA,
                                           .run = schema_command,
                                           .summary =
                                               "Print a JSON Schema of team files, for editors",
                                           .introduction = introduction,
                                           .closing = closing};
