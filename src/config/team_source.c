#include "config/team_source.h"

#include "config/built_in_team.h"
#include "config/edit.h"
#include "config/flavors.h"
#include "config/groups.h"
#include "config/old_keys.h"
#include "config/team_keys.h"

static const CvPosition prompt_file_flag = {.source = "--prompt-file"};

/* This matches an image reference such as "owner/team:tag". */
static const char image_reference[] = "^\\w[\\w.:-]*(/[\\w-]+)+(:[\\w.-]+|@sha256:\\w+)?$";

/* The HCL name is listed so that it is refused. Skipping it would run the wrong team. */
static const char *const default_names[] = {
    "covey.yaml", "covey.yml", "docker-agent.yaml", "docker-agent.yml", "docker-agent.hcl", NULL,
};

bool cv_team_source_is_default(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);

    return g_strv_contains(default_names, name);
}

const char *cv_team_source_find(void)
{
    const char *const *name = default_names;

    while (*name && !g_file_test(*name, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
        name++;
    return *name;
}

/* Returns why covey cannot read a `path` that Docker Agent would accept, or NULL. */
static const char *find_foreign_form(const char *path)
{
    if (g_str_has_suffix(path, ".hcl"))
        return "covey reads YAML and not HCL";
    if (g_str_has_prefix(path, "https://") || g_str_has_prefix(path, "http://"))
        return "covey reads only local files; download it first";
    if (!g_file_test(path, G_FILE_TEST_EXISTS) &&
        g_regex_match_simple(image_reference, path, G_REGEX_RAW, 0))
        return "there is no such file, and covey does not pull teams from a registry";
    return NULL;
}

static CvDocument *read_document(const char *path, CvDiagnostics *diagnostics)
{
    if (!path)
        return cv_document_parse("built-in team", cv_built_in_team, diagnostics);

    const char *reason = find_foreign_form(path);

    if (!reason)
        return cv_document_load(path, diagnostics);
    cv_report_error(diagnostics, (CvPosition){.source = "covey"}, "cannot read %s: %s", path,
                    reason);
    return NULL;
}

static void add_prompt_files(CvDocument *document, CvNode *agent, void *paths)
{
    CvNode *files = cv_edit_copy(document, cv_node_get(agent, "add_prompt_files"), CV_NODE_LIST,
                                 prompt_file_flag);

    for (const char *const *path = paths; *path; path++) {
        g_autofree char *absolute = g_canonicalize_filename(*path, NULL);

        cv_edit_append(files, cv_edit_text(document, absolute, prompt_file_flag));
    }
    cv_edit_put(document, agent, "add_prompt_files", files);
}

CvDocument *cv_team_source_load(const CvTeamSource *source, CvDiagnostics *diagnostics)
{
    CvDocument *document = read_document(source->path, diagnostics);

    if (!document)
        return NULL;
    cv_flavors_apply(document, source->flavors, diagnostics);
    cv_old_keys_upgrade_models(document);
    cv_schema_check(cv_document_root(document), &cv_team_shape, "a team file", diagnostics);
    cv_groups_resolve(document, diagnostics);
    cv_old_keys_upgrade_agents(document);
    for (const char *const *path = source->prompt_files; path && *path; path++) {
        if (!g_file_test(*path, G_FILE_TEST_EXISTS))
            cv_report_warning(diagnostics, prompt_file_flag, "there is no file '%s'", *path);
        else if (!g_file_test(*path, G_FILE_TEST_IS_REGULAR))
            cv_report_error(diagnostics, prompt_file_flag, "'%s' is not a regular file", *path);
    }
    if (source->prompt_files)
        cv_edit_section(document, "agents", add_prompt_files, (void *)source->prompt_files);
    return document;
}
