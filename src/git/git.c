#include "git/git.h"

#include <string.h>
#include <sys/wait.h>

#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"
#include "io/capture.h"
#include "io/git_variables.h"

enum {
    PATIENCE_MINUTES = 10,
    MAX_COMPLAINT_CHARACTERS = 1000,
    MAX_NAMED_PATHS = 20,
    MAX_PATH_CHARACTERS = 200,
};

static const char *const settings[] = {
    /* These settings stop git from running the user's programs, waiting for a passphrase, or
     * leaving a process behind. */
    "core.hooksPath=/dev/null",
    "commit.gpgSign=false",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
    /* These stop git from refusing work, or from changing more than it was asked to. */
    "core.safecrlf=false",
    "core.ignoreStat=false",
    "merge.verifySignatures=false",
    "merge.autoStash=false",
    "submodule.recurse=false",
    /* A merge reads in the reflog which commits a task made. */
    "core.logAllRefUpdates=true",
};

/* These would change what a path means, or clash with --literal-pathspecs. */
static const char *const pathspec_variables[] = {
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
};

typedef struct {
    CvGit *git;
    const char *name; /* for messages */
    const GPtrArray *input;
    int highest_code; /* the highest exit code that is not a failure */
    bool is_plain;    /* it keeps the user's locale, and its two outputs are read as one */
} Command;

bool cv_git_fail(CvGit *git, const char *format, ...)
{
    va_list arguments;

    if (git->error)
        return false;
    va_start(arguments, format);
    git->error = g_error_new_valist(CV_ERROR, CV_ERROR_FAILED, format, arguments);
    va_end(arguments);
    return false;
}

static bool may_go_on(CvGit *git)
{
    if (!git->error && git->is_cancelled && *git->is_cancelled)
        git->error = cv_error_new_cancelled();
    return !git->error;
}

static GStrv make_environment(const Command *command, const char *top)
{
    g_autofree char *above = g_path_get_dirname(top);
    GStrv environment = cv_git_variables_drop(cv_environment_for_child());

    for (size_t i = 0; i < G_N_ELEMENTS(pathspec_variables); i++)
        environment = g_environ_unsetenv(environment, pathspec_variables[i]);
    environment = g_environ_setenv(environment, "GIT_CEILING_DIRECTORIES", above, TRUE);
    environment = g_environ_setenv(environment, "GIT_TERMINAL_PROMPT", "0", TRUE);
    if (command->git->index_file)
        environment =
            g_environ_setenv(environment, "GIT_INDEX_FILE", command->git->index_file, TRUE);
    return command->is_plain ? environment : g_environ_setenv(environment, "LC_ALL", "C", TRUE);
}

static void check_exit(const Command *command, const CvCapture *capture, const GError *error)
{
    CvGit *git = command->git;
    int status = capture->wait_status;
    g_autofree char *complaint =
        cv_text_one_line(capture->errors ? capture->errors->str : "", MAX_COMPLAINT_CHARACTERS);

    git->exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : G_MAXINT;
    if (capture->has_timed_out)
        cv_git_fail(git, "%s took over %d minutes", command->name, PATIENCE_MINUTES);
    else if (capture->was_cancelled)
        git->error = cv_error_new_cancelled();
    else if (error)
        cv_git_fail(git, "%s failed: %s", command->name, error->message);
    else if (WIFSIGNALED(status))
        cv_git_fail(git, "%s failed: %s", command->name, g_strsignal(WTERMSIG(status)));
    else if (git->exit_code > command->highest_code)
        cv_git_fail(git, "%s failed: %s", command->name, complaint);
}

/* Returns the owned output of the command, which is empty after a failure. */
static GString *execute(Command command, const char *top, const char *const *arguments)
{
    if (!may_go_on(command.git))
        return g_string_new(NULL);

    g_auto(GStrv) environment = make_environment(&command, top);
    g_autoptr(GString) complaint = command.is_plain ? NULL : g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    CvProcessOptions options = {.sandbox = &cv_no_sandbox,
                                .arguments = arguments,
                                .environment = (const char *const *)environment,
                                .directory = top,
                                .has_input = true};
    CvCapture capture = {.input = command.input,
                         .patience_s = PATIENCE_MINUTES * 60,
                         .is_cancelled = command.git->is_cancelled,
                         .max_bytes = G_MAXSIZE,
                         .output = g_string_new(NULL),
                         .errors = complaint};

    cv_process_capture(&options, &capture, &error);
    check_exit(&command, &capture, error);
    return command.git->error ? g_string_truncate(capture.output, 0) : capture.output;
}

static GString *execute_git(Command command, const char *top, const char *const *words)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *name = g_strconcat("git ", words[0], NULL);

    g_strv_builder_add_many(builder, "git", "--literal-pathspecs", "--no-optional-locks", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        g_strv_builder_add_many(builder, "-c", settings[i], NULL);
    if (command.git->lacks_name)
        g_strv_builder_add_many(builder, "-c", "user.name=covey", NULL);
    if (command.git->lacks_email)
        g_strv_builder_add_many(builder, "-c", "user.email=covey@localhost", NULL);
    g_strv_builder_addv(builder, (const char **)words);

    g_auto(GStrv) arguments = g_strv_builder_end(builder);

    command.name = name;
    return execute(command, top, (const char *const *)arguments);
}

bool cv_git_run(CvGit *git, const char *top, const char *const *words)
{
    g_string_free(execute_git((Command){.git = git}, top, words), TRUE);
    return !git->error;
}

bool cv_git_feed(CvGit *git, const char *top, const GPtrArray *paths, const char *const *words)
{
    g_string_free(execute_git((Command){.git = git, .input = paths}, top, words), TRUE);
    return !git->error;
}

char *cv_git_ask(CvGit *git, const char *top, const char *const *words)
{
    g_autoptr(GString) output = execute_git((Command){.git = git, .highest_code = 1}, top, words);

    if (git->error || git->exit_code != 0)
        return NULL;
    return g_strndup(output->str, output->len - (g_str_has_suffix(output->str, "\n") ? 1 : 0));
}

bool cv_git_confirms(CvGit *git, const char *top, const char *const *words)
{
    g_autofree char *output = cv_git_ask(git, top, words);

    return output != NULL;
}

GPtrArray *cv_git_list(CvGit *git, const char *top, const char *const *words)
{
    GPtrArray *items = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) output = execute_git((Command){.git = git, .highest_code = 1}, top, words);

    for (size_t start = 0; start < output->len; start += strlen(output->str + start) + 1)
        g_ptr_array_add(items, g_strdup(output->str + start));
    return items;
}

char *cv_git_run_plain(CvGit *git, const char *top, const char *const *words)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    Command command = {.git = git, .name = "git", .highest_code = G_MAXINT, .is_plain = true};

    g_strv_builder_add(builder, "git");
    g_strv_builder_addv(builder, (const char **)words);

    g_auto(GStrv) arguments = g_strv_builder_end(builder);

    return g_string_free(execute(command, top, (const char *const *)arguments), FALSE);
}

GPtrArray *cv_git_list_uncommitted(CvGit *git, const char *top, CvGitIgnored ignored)
{
    const char *flag = ignored == CV_GIT_WITH_IGNORED ? "--ignored=matching" : "--ignored=no";
    g_autoptr(GPtrArray) entries = cv_git_list(
        git, top,
        CV_WORDS("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", flag));
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    /* Two letters of status and a space come before each path. */
    for (guint i = 0; i < entries->len; i++)
        g_ptr_array_add(paths, g_strdup((const char *)entries->pdata[i] + strlen("XY ")));
    return paths;
}

char *cv_git_find_commit(CvGit *git, const char *top, const char *name)
{
    if (!name)
        return NULL;

    g_autofree char *peeled = g_strconcat(name, "^{commit}", NULL);

    return cv_git_ask(git, top,
                      CV_WORDS("rev-parse", "--quiet", "--verify", "--end-of-options", peeled));
}

char *cv_git_find_branch(CvGit *git, const char *top, const char *branch)
{
    g_autofree char *reference = cv_git_branch_reference(branch);

    return cv_git_find_commit(git, top, reference);
}

char *cv_git_branch_reference(const char *branch)
{
    return g_strconcat("refs/heads/", branch, NULL);
}

bool cv_git_contains(CvGit *git, const char *top, const char *whole, const char *part)
{
    return cv_git_confirms(git, top, CV_WORDS("merge-base", "--is-ancestor", part, whole));
}

void cv_git_identify(CvGit *git, const char *top)
{
    g_autofree char *name = cv_git_ask(git, top, CV_WORDS("config", "user.name"));
    g_autofree char *email = cv_git_ask(git, top, CV_WORDS("config", "user.email"));

    git->lacks_name |= cv_text_is_blank(name);
    git->lacks_email |= cv_text_is_blank(email);
}

bool cv_git_erase(CvGit *git, const char *folder)
{
    const char *const arguments[] = {"rm", "-rf", "--", folder, NULL};

    if (g_file_test(folder, G_FILE_TEST_EXISTS))
        g_string_free(execute((Command){.git = git, .name = "rm"}, "/", arguments), TRUE);
    return !git->error;
}

char *cv_git_name_paths(const GPtrArray *paths)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < MIN(paths->len, MAX_NAMED_PATHS); i++) {
        g_autofree char *name = cv_text_one_line(paths->pdata[i], MAX_PATH_CHARACTERS);

        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "", name);
    }
    if (paths->len > MAX_NAMED_PATHS)
        g_string_append_printf(text, " and %u more", paths->len - MAX_NAMED_PATHS);
    return g_string_free(text, FALSE);
}
