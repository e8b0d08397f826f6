/* Runs a command line in a fresh shell. */
#include "base/path.h"
#include "config/variables.h"
#include "tools/builtin.h"
#include "tools/options.h"
#include "tools/program.h"

enum {
    DEFAULT_TIMEOUT_SECONDS = 30
};

typedef struct {
    char **environment;
    char *directory; /* may be relative to the task's */
    uint64_t timeout_ms;
} Shell;

static void *prepare(const CvToolsetSetup *setup, CvDiagnostics *diagnostics)
{
    const CvNode *variables = cv_node_get(setup->options, "env");
    Shell shell = {
        .environment =
            cv_variables_environment(variables, CV_SYNTAX_SHELL, setup->directory, diagnostics),
        .directory = cv_options_path(setup->options, "working_dir", ".", diagnostics),
        .timeout_ms = cv_options_timeout_ms(setup->options, DEFAULT_TIMEOUT_SECONDS),
    };

    return g_memdup2(&shell, sizeof shell);
}

static void free_shell(void *state)
{
    Shell *shell = state;

    g_strfreev(shell->environment);
    g_free(shell->directory);
    g_free(shell);
}

static const char *get_working_dir(const void *state)
{
    return ((const Shell *)state)->directory;
}

static void start(CvInvocation *invocation)
{
    const Shell *shell = invocation->state;
    int64_t seconds = cv_json_get_integer(invocation->arguments, "timeout", 0);
    g_autofree char *usual = cv_path_absolute(invocation->context->directory, shell->directory);
    CvProgram program = {
        .line = cv_json_get_text(invocation->arguments, "cmd"),
        .environment = shell->environment,
        .directory = invocation->path_count > 0 ? invocation->paths->resolved : usual,
        .timeout_ms = seconds ? (uint64_t)seconds * 1000 : shell->timeout_ms,
    };

    cv_program_answer(invocation, &program);
}

static const CvParameter parameters[] = {
    {"cmd", CV_PARAMETER_TEXT, true, "The command line.", .alias = "command"},
    {"cwd", CV_PARAMETER_PATH, .description = "Where to run it. Default: the working directory."},
    {"timeout", CV_PARAMETER_COUNT, .description = "Seconds until it is ended. Default: 30."},
    {0},
};

static const CvTool shell_tool = {
    .name = "shell",
    .description = "Run a command line in a fresh shell, with no input, and return its output and "
                   "errors together. Nothing carries over to the next call, and whatever it leaves "
                   "running is ended. The middle of long output is left out.",
    .parameters = parameters,
    .access = CV_ACCESS_SHELL,
    .start = start,
};

static const CvKey keys[] = {
    {"env", CV_MAP_OF(&cv_shape_text), CV_KEY_OPTIONAL},
    {"working_dir", &cv_shape_text, CV_KEY_OPTIONAL},
    {"timeout", &cv_shape_count, CV_KEY_OPTIONAL},
    {"version", &cv_shape_text, CV_KEY_OPTIONAL}, /* covey installs nothing */
    {"safer", NULL, CV_KEY_OPTIONAL},             /* Docker Agent ignores it too */
    {"sudo_askpass", NULL, CV_KEY_LACKING},
    {"recall", NULL, CV_KEY_LACKING},
    {.shape = &cv_toolset_shape},
};

const CvToolsetType cv_toolset_shell = {
    .name = "shell",
    .options = CV_OBJECT(keys),
    .tools = (const CvTool *const[]){&shell_tool, NULL},
    .prepare = prepare,
    .free = free_shell,
    .get_working_dir = get_working_dir,
};
