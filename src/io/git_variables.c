#include "io/git_variables.h"

#include <stdbool.h>

#include "base/path.h"

/* These are from `git rev-parse --local-env-vars`, without those that only carry settings. */
static const char *const names[] = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
};

char **cv_git_variables_drop(char **environment)
{
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        environment = g_environ_unsetenv(environment, names[i]);
    return environment;
}

static bool is_in_another_worktree(const char *directory)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *resolved = cv_path_resolve("/", here, NULL);
    g_autofree char *own = resolved ? cv_path_checkout(resolved) : NULL;
    g_autofree char *top = cv_path_checkout(directory);
    g_autofree char *git_file = top ? g_build_filename(top, ".git", NULL) : NULL;

    return top && g_strcmp0(top, own) != 0 && !g_file_test(git_file, G_FILE_TEST_IS_DIR);
}

char **cv_git_variables_confine(char **environment, const char *directory)
{
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *inherited = g_getenv(names[i]);

        if (inherited && g_strcmp0(g_environ_getenv(environment, names[i]), inherited) == 0 &&
            is_in_another_worktree(directory))
            environment = g_environ_unsetenv(environment, names[i]);
    }
    return environment;
}
