#include "git/worktree.h"

#include <stddef.h>

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"

enum {
    TITLE_CHARACTERS = 72
};

static const char *const state_names[] = {"planned", "active", "unmerged", "merged", "removed"};

typedef struct {
    const char *name;
    size_t offset;
    bool is_required;
} Member;

static const Member texts[] = {
    {"repository", offsetof(CvWorktree, repository), true},
    {"path", offsetof(CvWorktree, path), true},
    {"directory", offsetof(CvWorktree, directory), true},
    {"branch", offsetof(CvWorktree, branch), true},
    {"title", offsetof(CvWorktree, title), true},
    {"base_commit", offsetof(CvWorktree, base_commit), false},
    {"preparation", offsetof(CvWorktree, preparation), false},
    {"commit", offsetof(CvWorktree, commit), false},
    {"diffstat", offsetof(CvWorktree, diffstat), false},
    {"merge_checkout", offsetof(CvWorktree, merge_checkout), false},
    {"merge_branch", offsetof(CvWorktree, merge_branch), false},
    {"merge_commit", offsetof(CvWorktree, merge_commit), false},
    {"warning", offsetof(CvWorktree, warning), false},
};

static const Member lists[] = {
    {"files", offsetof(CvWorktree, files), true},
    {"uncommitted", offsetof(CvWorktree, uncommitted), false},
    {"ignored", offsetof(CvWorktree, ignored), true},
    {"stray_commits", offsetof(CvWorktree, stray_commits), false},
    {"remote_leftovers", offsetof(CvWorktree, remote_leftovers), false},
    {"stash", offsetof(CvWorktree, stash), false},
};

static json_t **list_at(const CvWorktree *worktree, size_t index)
{
    return G_STRUCT_MEMBER_P(worktree, lists[index].offset);
}

static char **text_at(const CvWorktree *worktree, size_t index)
{
    return G_STRUCT_MEMBER_P(worktree, texts[index].offset);
}

const char *cv_worktree_state_name(CvWorktreeState state)
{
    return state_names[state];
}

static char *make_name(const char *agent, guint32 number)
{
    g_autofree char *plain = g_strcanon(g_strdup(agent), CV_WORKTREE_NAME_CHARACTERS, '_');

    return g_strdup_printf("%.32s-%08x", plain, number);
}

CvWorktree *cv_worktree_new(const CvWorktreeSite *site, const char *agent, const char *task)
{
    return cv_worktree_new_numbered(site, agent, task, g_random_int());
}

CvWorktree *cv_worktree_new_numbered(const CvWorktreeSite *site, const char *agent,
                                     const char *task, guint32 number)
{
    g_autofree char *name = make_name(agent, number);
    char *path = g_build_filename(site->folder, name, NULL);
    const char *subfolder = cv_path_below(site->repository, site->directory);
    CvWorktree worktree = {.repository = g_strdup(site->repository),
                           .path = path,
                           .directory = g_canonicalize_filename(subfolder, path),
                           .branch = g_strconcat("covey-", name, NULL),
                           .title = cv_text_one_line(task, TITLE_CHARACTERS)};

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        *list_at(&worktree, i) = json_array();
    return g_memdup2(&worktree, sizeof worktree);
}

json_t *cv_worktree_to_json(const CvWorktree *worktree)
{
    json_t *details = json_pack("{ss}", "state", state_names[worktree->state]);

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        cv_json_set_text(details, texts[i].name, *text_at(worktree, i));
    json_object_set_new(details, "is_prepared", json_boolean(worktree->is_prepared));
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        json_object_set_new(details, lists[i].name, json_deep_copy(*list_at(worktree, i)));
    return details;
}

static bool read_state(const json_t *details, CvWorktreeState *state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(state_names); i++) {
        *state = (CvWorktreeState)i;
        if (cv_json_text_is(details, "state", state_names[i]))
            return true;
    }
    return false;
}

CvWorktree *cv_worktree_from_json(const json_t *details, GError **error)
{
    g_autoptr(CvWorktree) worktree = g_new0(CvWorktree, 1);
    bool is_whole = read_state(details, &worktree->state);

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        *text_at(worktree, i) = g_strdup(cv_json_get_text(details, texts[i].name));
        is_whole &= *text_at(worktree, i) || !texts[i].is_required;
    }
    worktree->is_prepared = json_is_true(json_object_get(details, "is_prepared"));
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        const json_t *list = json_object_get(details, lists[i].name);

        *list_at(worktree, i) = list || lists[i].is_required ? json_deep_copy(list) : json_array();
        is_whole &= cv_json_is_texts(*list_at(worktree, i));
    }
    if (is_whole)
        return g_steal_pointer(&worktree);
    cv_fail(error, "the record of a worktree is incomplete");
    return NULL;
}

CvWorktree *cv_worktree_copy(const CvWorktree *worktree)
{
    g_autoptr(json_t) details = cv_worktree_to_json(worktree);

    return cv_worktree_from_json(details, NULL);
}

bool cv_worktree_has_leftovers(const CvWorktree *worktree)
{
    return json_array_size(worktree->uncommitted) > 0 || json_array_size(worktree->ignored) > 0 ||
           json_array_size(worktree->stray_commits) > 0;
}

bool cv_worktree_has_any_leftovers(const CvWorktree *worktree)
{
    return cv_worktree_has_leftovers(worktree) || json_array_size(worktree->remote_leftovers) > 0;
}

bool cv_worktree_is_fully_merged(const CvWorktree *worktree)
{
    return worktree->state == CV_WORKTREE_MERGED && !cv_worktree_has_leftovers(worktree);
}

void cv_worktree_warn(CvWorktree *worktree, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    g_autofree char *earlier = worktree->warning;

    va_end(arguments);
    worktree->warning =
        earlier ? g_strconcat(earlier, ". Also, ", sentence, NULL) : g_steal_pointer(&sentence);
}

void cv_worktree_free(CvWorktree *worktree)
{
    if (!worktree)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(*text_at(worktree, i));
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        json_decref(*list_at(worktree, i));
    g_free(worktree);
}
