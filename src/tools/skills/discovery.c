#include "tools/skills/discovery.h"

#include <string.h>

#include "base/error.h"
#include "base/names.h"
#include "base/path.h"
#include "base/text.h"

enum {
    ONE_LEVEL = 1,
    ALL_LEVELS = 16,
};

typedef struct {
    GPtrArray *wanted; /* names; an empty list means all */
    GPtrArray *skills;
    CvPosition position;
    CvDiagnostics *diagnostics;
    const char *project; /* its skills may not link to files outside it; or NULL */
    const CvPolicy *policy;
} Search;

static bool is_remote(const char *item)
{
    return g_str_has_prefix(item, "https://") || g_str_has_prefix(item, "http://");
}

void cv_skills_check(const CvNode *setting, CvDiagnostics *diagnostics)
{
    for (size_t i = 0; i < cv_node_count(setting); i++) {
        const CvNode *item = cv_node_at(setting, i);
        g_autoptr(CvSkill) skill = cv_skill_from_node(item);

        if (skill)
            cv_skill_check(skill, diagnostics);
        else if (cv_node_text(item) && is_remote(item->text))
            cv_report_lack(diagnostics, item->position, "skills from a URL");
    }
}

const CvSkill *cv_skills_find(const GPtrArray *skills, const char *name)
{
    for (guint i = 0; i < skills->len; i++) {
        const CvSkill *skill = skills->pdata[i];

        if (strcmp(skill->name, name) == 0)
            return skill;
    }
    return NULL;
}

GPtrArray *cv_skills_names(const GPtrArray *skills)
{
    GPtrArray *names = g_ptr_array_new();

    for (guint i = 0; i < skills->len; i++)
        g_ptr_array_add(names, ((const CvSkill *)skills->pdata[i])->name);
    return names;
}

/* Takes `skill`, which replaces an earlier one of its name. */
static void add_skill(Search *search, CvSkill *skill)
{
    g_ptr_array_remove(search->skills, (CvSkill *)cv_skills_find(search->skills, skill->name));
    g_ptr_array_add(search->skills, skill);
}

static bool is_wanted(const Search *search, const char *name)
{
    return search->wanted->len == 0 || cv_names_contain(search->wanted, name);
}

static bool is_known_folder(const Search *search, const char *folder)
{
    for (guint i = 0; i < search->skills->len; i++) {
        if (g_strcmp0(((const CvSkill *)search->skills->pdata[i])->folder, folder) == 0)
            return true;
    }
    return false;
}

/* A skill's files are read without approval, and a repository may hold a link to anywhere. */
static bool check_links(const Search *search, const char *folder, const char *path, GError **error)
{
    if (!search->project || !cv_path_below(search->project, folder))
        return true;

    g_autofree char *real_folder = cv_path_resolve("/", folder, NULL);
    g_autofree char *real_path = cv_path_resolve("/", path, NULL);

    if (real_path && cv_policy_hides_link(search->policy, search->project, "/",
                                          &(CvActionPath){(char *)path, real_path}))
        return cv_fail(error, "%s leads to a file that needs approval to read", path);
    if (real_folder && real_path &&
        (is_known_folder(search, real_folder) || (cv_path_below(search->project, real_folder) &&
                                                  cv_path_below(search->project, real_path))))
        return true;
    return cv_fail(error, "%s leads outside the project; link to it from ~/.agents/skills instead",
                   path);
}

static void read_folder(Search *search, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, "SKILL.md", NULL);
    g_autoptr(GError) error = NULL;
    bool is_readable =
        g_file_test(path, G_FILE_TEST_EXISTS) && check_links(search, folder, path, &error);
    CvSkill *skill = is_readable ? cv_skill_read(folder, &error) : NULL;

    if (skill)
        add_skill(search, skill);
    else if (error && is_wanted(search, name))
        cv_report_warning(search->diagnostics, search->position, "a skill is left out: %s",
                          error->message);
}

/* Installers link to skills, so a link may be a skill, but it is not searched any deeper. */
static void search_in(Search *search, const char *base, const char *below, int levels)
{
    g_autofree char *parent = g_build_filename(base, below, NULL);
    g_autoptr(GDir) listing = g_dir_open(parent, 0, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    const char *name = NULL;

    while (listing && (name = g_dir_read_name(listing))) {
        if (name[0] != '.' && strcmp(name, "node_modules") != 0)
            g_ptr_array_add(names, g_strdup(name));
    }
    g_ptr_array_sort(names, cv_text_compare_items);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *folder = g_build_filename(parent, names->pdata[i], NULL);

        read_folder(search, folder, names->pdata[i]);
        if (levels > 1 && !g_file_test(folder, G_FILE_TEST_IS_SYMLINK))
            search_in(search, parent, names->pdata[i], levels - 1);
    }
}

/* Searches from `top` down to `directory`, so that the nearest skill wins. */
static void search_project(Search *search, const char *top, const char *directory)
{
    g_autofree char *parent = g_path_get_dirname(directory);

    if (strcmp(directory, top) != 0)
        search_project(search, top, parent);
    search_in(search, directory, ".claude/skills", ONE_LEVEL);
    search_in(search, directory, ".github/skills", ONE_LEVEL);
    search_in(search, directory, ".agents/skills", ONE_LEVEL);
}

static void keep_wanted(Search *search)
{
    g_autoptr(GPtrArray) found = cv_skills_names(search->skills);

    for (guint i = 0; i < search->wanted->len; i++) {
        const char *name = search->wanted->pdata[i];
        g_autofree char *hint = cv_names_hint(found, name);

        if (!cv_skills_find(search->skills, name))
            cv_report_warning(search->diagnostics, search->position, "there is no skill '%s'%s",
                              name, hint);
    }
    for (guint i = search->skills->len; i-- > 0;) {
        if (!is_wanted(search, found->pdata[i]))
            g_ptr_array_remove_index(search->skills, i);
    }
}

static void search_disk(Search *search, const char *start)
{
    g_autofree char *home = cv_path_resolve("/", g_get_home_dir(), NULL);
    g_autofree char *top =
        home && cv_path_below(home, start) ? g_strdup(home) : cv_path_checkout(start);
    g_autofree char *project = cv_path_project(start);

    search_in(search, g_get_home_dir(), ".codex/skills", ALL_LEVELS);
    search_in(search, g_get_home_dir(), ".claude/skills", ONE_LEVEL);
    search_in(search, g_get_home_dir(), ".agents/skills", ALL_LEVELS);
    search->project = home && cv_path_below(project, home) ? NULL : project;
    search_project(search, top ? top : start, start);
    search->project = NULL;
    keep_wanted(search);
}

/* Sorts the list's text into sources and names, and returns whether the disk is a source. */
static bool read_sources(const CvNode *setting, GPtrArray *wanted)
{
    g_autoptr(GPtrArray) items = cv_node_names(setting);
    bool has_local = false;
    bool has_remote = false;

    for (guint i = 0; i < items->len; i++) {
        if (strcmp(items->pdata[i], "local") == 0)
            has_local = true;
        else if (is_remote(items->pdata[i]))
            has_remote = true;
        else
            g_ptr_array_add(wanted, items->pdata[i]);
    }
    return has_local || (wanted->len > 0 && !has_remote);
}

static int by_name(const void *left, const void *right)
{
    return strcmp((*(CvSkill *const *)left)->name, (*(CvSkill *const *)right)->name);
}

GPtrArray *cv_skills_discover(const CvNode *setting, const char *directory, const CvPolicy *policy,
                              CvDiagnostics *diagnostics)
{
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    GPtrArray *skills = g_ptr_array_new_with_free_func((GDestroyNotify)cv_skill_free);
    Search search = {wanted, skills, setting->position, diagnostics, NULL, policy};

    if (read_sources(setting, wanted))
        search_disk(&search, directory);
    /* Go backwards, so that an agent's own skill replaces that of a group. */
    for (size_t i = cv_node_count(setting); i-- > 0;) {
        CvSkill *skill = cv_skill_from_node(cv_node_at(setting, i));

        if (skill)
            add_skill(&search, skill);
    }
    for (guint i = skills->len; i-- > 0;) {
        if (!cv_skill_check(skills->pdata[i], diagnostics))
            g_ptr_array_remove_index(skills, i);
    }
    g_ptr_array_sort(skills, by_name);
    return skills;
}
