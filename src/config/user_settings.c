#include "config/user_settings.h"

#include <string.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/text.h"
#include "config/dotenv.h"
#include "config/edit.h"
#include "config/team_keys.h"
#include "config/text_file.h"

struct CvUserSettings {
    GPtrArray *documents;
    const CvNode *root; /* of config.yaml, or NULL */
    GPtrArray *hooks;   /* borrowed mappings from an event to its hooks */
};

/* The names of the variables that came from the .env. They last as long as the process. */
static GSList *given_variables;

char *cv_user_settings_path(const char *name)
{
    const char *folder = g_getenv("DOCKER_AGENT_CONFIG_DIR");

    if (cv_text_is_blank(folder))
        folder = g_getenv("CAGENT_CONFIG_DIR");
    if (cv_text_is_blank(folder))
        return g_build_filename(g_get_home_dir(), ".config", "cagent", name, NULL);
    return g_build_filename(folder, name, NULL);
}

static void note_given(const char *name)
{
    given_variables = g_slist_prepend(given_variables, g_strdup(name));
    cv_environment_withhold(name);
}

bool cv_user_settings_gave_variable(const char *name)
{
    return g_slist_find_custom(given_variables, name, (GCompareFunc)g_strcmp0) != NULL;
}

void cv_user_settings_read_env(CvDiagnostics *diagnostics)
{
    g_autofree char *path = cv_user_settings_path(".env");

    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return;

    g_auto(GStrv) before = g_get_environ();

    cv_dotenv_load(path, diagnostics);

    g_auto(GStrv) names = g_listenv();

    for (char **name = names; *name; name++) {
        const char *value = g_environ_getenv(before, *name);

        if (!value)
            note_given(*name);
        else if (g_strcmp0(value, g_getenv(*name)) != 0)
            g_setenv(*name, value, TRUE);
    }
}

static bool is_mapping(const CvNode *node, const char *name, CvDiagnostics *diagnostics)
{
    static const CvShape mapping = {.kind = CV_SHAPE_MAP};

    if (node)
        cv_schema_check(node, &mapping, name, diagnostics);
    return node && node->kind == CV_NODE_MAP;
}

/* Returns the borrowed mapping that the file holds, or NULL. It may hold just comments. */
static const CvNode *read_file(CvUserSettings *settings, const char *path,
                               CvDiagnostics *diagnostics)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = cv_text_file_read(path, &error);

    if (!text) {
        cv_report_error(diagnostics, (CvPosition){.source = "covey"}, "%s", error->message);
        return NULL;
    }
    if (!g_regex_match_simple("^(?!---\\s*$)[ \\t]*[^\\s#]", text, G_REGEX_MULTILINE, 0))
        return NULL;

    CvDocument *document = cv_document_parse(path, text, diagnostics);

    if (!document)
        return NULL;
    g_ptr_array_add(settings->documents, document);
    return is_mapping(cv_document_root(document), "the file", diagnostics)
               ? cv_document_root(document)
               : NULL;
}

static void read_hook_files(CvUserSettings *settings, CvDiagnostics *diagnostics)
{
    g_autofree char *folder = cv_user_settings_path("hooks.d");
    g_autoptr(GPtrArray) paths = cv_file_list(folder);

    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        bool is_yaml = g_str_has_suffix(path, ".yaml") || g_str_has_suffix(path, ".yml");
        const CvNode *hooks = is_yaml ? read_file(settings, path, diagnostics) : NULL;

        if (hooks)
            g_ptr_array_add(settings->hooks, (CvNode *)hooks);
    }
}

/* The value has the form of the key `name` of a team file. */
static void check_as_in_a_team(const CvNode *value, const char *name, CvDiagnostics *diagnostics)
{
    for (const CvKey *key = cv_team_shape.keys; value && key->name; key++) {
        if (strcmp(key->name, name) == 0)
            cv_schema_check(value, key->shape, name, diagnostics);
    }
}

/* The other keys are Docker Agent's own, such as those of its user interface. */
static void check_settings(const CvUserSettings *settings, CvDiagnostics *diagnostics)
{
    static const CvShape mode = {.kind = CV_SHAPE_CHOICE, .choices = cv_safety_names};
    const CvNode *safety = cv_user_settings_get(settings, "safety");

    is_mapping(cv_node_get(settings->root, "settings"), "settings", diagnostics);
    check_as_in_a_team(cv_user_settings_get(settings, "permissions"), "permissions", diagnostics);
    check_as_in_a_team(cv_node_get(settings->root, "providers"), "providers", diagnostics);
    if (safety)
        cv_schema_check(safety, &mode, "safety", diagnostics);
}

CvUserSettings *cv_user_settings_load(CvDiagnostics *diagnostics)
{
    g_autofree char *path = cv_user_settings_path("config.yaml");
    CvUserSettings *settings = g_new0(CvUserSettings, 1);

    settings->documents = g_ptr_array_new_with_free_func((GDestroyNotify)cv_document_free);
    settings->hooks = g_ptr_array_new();
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        settings->root = read_file(settings, path, diagnostics);
    check_settings(settings, diagnostics);

    const CvNode *hooks = cv_user_settings_get(settings, "hooks");

    if (is_mapping(hooks, "hooks", diagnostics))
        g_ptr_array_add(settings->hooks, (CvNode *)hooks);
    read_hook_files(settings, diagnostics);
    return settings;
}

const CvNode *cv_user_settings_get(const CvUserSettings *settings, const char *key)
{
    return cv_node_get(cv_node_get(settings->root, "settings"), key);
}

const char *cv_user_settings_gateway_source(const CvUserSettings *settings)
{
    static const char *const variables[] = {"DOCKER_AGENT_MODELS_GATEWAY", "CAGENT_MODELS_GATEWAY"};
    const CvNode *written = cv_node_get(settings->root, "models_gateway");

    if (g_strcmp0(g_getenv(variables[0]), "none") == 0)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        if (!cv_text_is_blank(g_getenv(variables[i])))
            return variables[i];
    }
    return cv_text_is_blank(cv_node_text(written)) ? NULL : written->position.source;
}

/* An event has a list of hooks, or just one. */
static void append_hooks(CvNode *list, const CvNode *hooks)
{
    if (hooks && hooks->kind != CV_NODE_LIST && hooks->kind != CV_NODE_NULL)
        cv_edit_append(list, hooks);
    for (size_t i = 0; hooks && hooks->kind == CV_NODE_LIST && i < cv_node_count(hooks); i++)
        cv_edit_append(list, cv_node_at(hooks, i));
}

static void add_hooks(CvDocument *team, CvNode *agent, const CvNode *added)
{
    const CvNode *own = cv_node_get(agent, "hooks");

    if (own && own->kind != CV_NODE_MAP)
        return; /* the team's own check reports the malformed value */

    CvNode *hooks = cv_edit_copy(team, own, CV_NODE_MAP, added->position);

    for (size_t i = 0; i < cv_node_count(added); i++) {
        const CvNode *event = cv_node_key_at(added, i);
        CvNode *list = cv_edit_copy(team, NULL, CV_NODE_LIST, event->position);

        append_hooks(list, cv_node_get(own, event->text));
        append_hooks(list, cv_node_at(added, i));
        cv_edit_set(hooks, event, list);
    }
    cv_edit_put(team, agent, "hooks", hooks);
}

static void merge_into_agent(CvDocument *team, CvNode *agent, void *user)
{
    const CvUserSettings *settings = user;
    const CvNode *redacts = cv_user_settings_get(settings, "redact_secrets");

    for (guint i = 0; i < settings->hooks->len; i++)
        add_hooks(team, agent, settings->hooks->pdata[i]);
    if (cv_node_boolean(redacts, false))
        cv_edit_put(team, agent, "redact_secrets", redacts);
}

/* The team's own entry of that name takes precedence. */
static void add_entry(CvDocument *team, const char *section, const char *name, const CvNode *entry)
{
    const CvNode *own = cv_node_get(cv_document_root(team), section);

    if (cv_document_root(team)->kind != CV_NODE_MAP || cv_node_get(own, name))
        return;

    CvNode *root = cv_edit_copy(team, cv_document_root(team), CV_NODE_MAP, entry->position);
    CvNode *entries = cv_edit_copy(team, own, CV_NODE_MAP, entry->position);

    cv_edit_put(team, entries, name, entry);
    cv_edit_put(team, root, section, entries);
    cv_document_set_root(team, root);
}

static bool uses_auto(const CvDocument *team)
{
    const CvNode *agents = cv_node_get(cv_document_root(team), "agents");

    for (size_t i = 0; i < cv_node_count(agents); i++) {
        if (g_strcmp0(cv_node_get_text(cv_node_at(agents, i), "model"), "auto") == 0)
            return true;
    }
    return false;
}

/* An entry of `models` that is called "auto" takes the place of the automatic choice. */
static void add_default_model(CvDocument *team, const CvNode *model)
{
    if (!model || !uses_auto(team) || !cv_text_is_blank(g_getenv("DOCKER_AGENT_DEFAULT_MODEL")))
        return;

    CvNode *entry = cv_edit_copy(team, model, CV_NODE_MAP, model->position);

    if (cv_node_text(model))
        cv_edit_put(team, entry, "model", model);
    add_entry(team, "models", "auto", entry);
}

void cv_user_settings_merge(const CvUserSettings *settings, CvDocument *team)
{
    const CvNode *providers = cv_node_get(settings->root, "providers");

    cv_edit_section(team, "agents", merge_into_agent, (void *)settings);
    for (size_t i = 0; providers && providers->keys && i < cv_node_count(providers); i++)
        add_entry(team, "providers", cv_node_key_at(providers, i)->text, cv_node_at(providers, i));
    add_default_model(team, cv_node_get(settings->root, "default_model"));
}

void cv_user_settings_free(CvUserSettings *settings)
{
    if (!settings)
        return;
    g_ptr_array_unref(settings->hooks);
    g_ptr_array_unref(settings->documents);
    g_free(settings);
}
