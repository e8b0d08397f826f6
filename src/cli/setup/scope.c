#include "cli/setup/scope.h"

#include <string.h>

#include "base/names.h"
#include "base/path.h"
#include "config/user_settings.h"
#include "git/git.h"
#include "policy/shell_line.h"
#include "tools/skills/skill.h"
#include "tools/skills/toolset.h"

static void add_path(GPtrArray *paths, const char *base, const char *path)
{
    g_autofree char *resolved = path && *path ? cv_path_resolve(base, path, NULL) : NULL;

    if (resolved && !cv_names_contain(paths, resolved))
        g_ptr_array_add(paths, g_steal_pointer(&resolved));
}

/* A protected name may be a symbolic link, and its target then needs the same protection. */
static void protect_link(CvScope *scope, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        add_path(scope->protected, "/", path);
}

void cv_scope_fill(CvScope *scope, const char *directory, const char *team_file,
                   char *const *env_files)
{
    static const char *const skill_folders[] = {"~/.agents/skills", "~/.claude/skills",
                                                "~/.codex/skills"};
    static const char *const configured[] = {"covey", "git", "opencode"};
    static const char *const variables[] = {"CLAUDE_CONFIG_DIR", "CODEX_HOME",
                                            "OPENCODE_CONFIG_DIR", "PI_CODING_AGENT_DIR"};
    g_autofree char *present = g_get_current_dir();
    g_autofree char *user_settings = cv_user_settings_path(NULL);

    scope->project = cv_path_project(directory);
    for (size_t i = 0; i < G_N_ELEMENTS(skill_folders); i++)
        add_path(scope->readable, "/", skill_folders[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(configured); i++)
        add_path(scope->protected, g_get_user_config_dir(), configured[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        add_path(scope->protected, directory, g_getenv(variables[i]));
    add_path(scope->protected, g_get_user_state_dir(), "covey");
    add_path(scope->protected, present, user_settings);
    add_path(scope->protected, present, team_file);
    for (const char *const *name = cv_protected_names; *name; name++) {
        protect_link(scope, scope->project, *name);
        protect_link(scope, g_get_home_dir(), *name);
    }
    for (; env_files && *env_files; env_files++) {
        add_path(scope->secret, present, *env_files);
        add_path(scope->protected, present, *env_files);
    }
}

static void protect_hooks(CvScope *scope, const char *base, const char *written)
{
    g_autofree char *folder = cv_path_absolute(base, written);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    const char *name = NULL;

    add_path(scope->protected, "/", folder);
    while (listing && (name = g_dir_read_name(listing)))
        protect_link(scope, folder, name);
}

/* Returns the word that names the file that a command runs, or NULL if PATH finds that file. */
static const char *find_script(const GPtrArray *words)
{
    static const char interpreter[] =
        "(^|/)((ba|da|k|z)?sh|source|\\.|python[\\d.]*|node|bun|tsx|ruby|perl|php)$";
    const char *program = words->pdata[0];

    if (!g_regex_match_simple(interpreter, program, G_REGEX_RAW, 0))
        return strchr(program, '/') ? program : NULL;
    for (guint i = 1; i < words->len; i++) {
        if (*(const char *)words->pdata[i] != '-')
            return words->pdata[i];
    }
    return NULL;
}

/* `text` is a shell line that runs in `base` unasked, so a write to its script would run too. */
static void protect_scripts(CvScope *scope, const char *base, const char *text)
{
    g_autoptr(CvShellLine) line = cv_shell_line_parse(text);

    for (guint i = 0; i < line->commands->len; i++) {
        const char *script = find_script(((const CvShellCommand *)line->commands->pdata[i])->words);
        g_autofree char *path = script ? cv_path_absolute(base, script) : NULL;

        if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            add_path(scope->protected, "/", path);
    }
}

/* Looks for the command lines under `key` at any depth of `node`. */
static void protect_commands(CvScope *scope, const char *directory, const CvNode *node,
                             const char *key)
{
    const char *text = cv_node_get_text(node, key);
    const char *folder = cv_node_get_text(node, "working_dir");
    g_autofree char *base = cv_path_absolute(directory, folder ? folder : ".");

    if (text)
        protect_scripts(scope, base, text);
    for (size_t i = 0; i < cv_node_count(node); i++)
        protect_commands(scope, directory, cv_node_at(node, i), key);
}

void cv_scope_add_hook_scripts(CvScope *scope, const char *directory, const CvNode *agent)
{
    const CvNode *toolsets = cv_node_get(agent, "toolsets");

    protect_commands(scope, directory, cv_node_get(agent, "hooks"), "command");
    for (size_t i = 0; i < cv_node_count(toolsets); i++)
        protect_commands(scope, directory, cv_node_get(cv_node_at(toolsets, i), "post_edit"),
                         "cmd");
}

/* Git runs the commands in these settings for a status, a diff, a commit or a merge. */
static const char command_setting[] =
    "^(core\\.fsmonitor|diff\\.(external|.*\\.(command|textconv))|"
    "filter\\..*\\.(clean|smudge|process)|merge\\..*\\.driver)\n";

/* `setting` is a key, a line break and a value, from the absolute `file`. */
static void protect_setting(CvScope *scope, const char *top, const char *file, const char *setting)
{
    g_autofree char *folder = g_path_get_dirname(file);
    const char *value = strchr(setting, '\n') ? strchr(setting, '\n') + 1 : "";

    add_path(scope->protected, "/", file);
    if (g_str_has_prefix(setting, "core.repositoryformatversion\n")) {
        add_path(scope->protected, "/", folder);
        protect_hooks(scope, folder, "hooks");
    } else if (g_str_has_prefix(setting, "core.hookspath\n") && *value) {
        protect_hooks(scope, top, value);
    } else if (g_regex_match_simple(command_setting, setting, G_REGEX_RAW, 0)) {
        protect_scripts(scope, top, value);
    } else if (g_regex_match_simple("^include(if\\..*)?\\.path\n", setting, G_REGEX_RAW, 0)) {
        add_path(scope->protected, folder, value);
    }
}

void cv_scope_add_git_settings(CvScope *scope)
{
    g_autofree char *top = cv_path_checkout(scope->project);
    CvGit git = {0};

    if (!top)
        return;

    /* If git cannot read its settings, it runs nothing from them either. */
    g_autoptr(GPtrArray) items =
        cv_git_list(&git, top, CV_WORDS("config", "--list", "--show-origin", "-z"));

    g_clear_error(&git.error);
    for (guint i = 0; i + 1 < items->len; i += 2) {
        const char *origin = items->pdata[i];
        g_autofree char *file = g_str_has_prefix(origin, "file:")
                                    ? cv_path_absolute(top, origin + strlen("file:"))
                                    : NULL;

        if (file)
            protect_setting(scope, top, file, items->pdata[i + 1]);
    }
}

void cv_scope_add_skills(CvScope *scope, const CvAgent *agent)
{
    const GPtrArray *skills = agent->is_prepared ? cv_skills_of(agent->toolbox) : NULL;

    for (guint i = 0; skills && i < skills->len; i++)
        add_path(scope->readable, "/", ((const CvSkill *)skills->pdata[i])->folder);
}
