/* Runs a command line in a fresh shell. */
#include <string.h>
#include <sys/wait.h>

#include "base/clip.h"
#include "base/duration.h"
#include "base/text.h"
#include "config/variables.h"
#include "io/process.h"
#include "tools/builtin.h"
#include "tools/invocation.h"

enum {
    DEFAULT_TIMEOUT_SECONDS = 30
};

typedef struct {
    char *program;
    char **environment;
} Shell;

typedef struct {
    CvInvocation *invocation;
    CvTimer *deadline;
    uint64_t timeout_ms;
    bool timed_out;
    GString *unmasked; /* output that may be the start of a key */
    CvClip *output;
} Command;

/* Rules read a line by POSIX quoting, so a shell with other quoting, like fish, is not used. */
static const char *choose_program(void)
{
    static const char *const known[] = {"bash", "dash", "ksh", "sh", "zsh", NULL};
    const char *shell = g_getenv("SHELL");
    g_autofree char *name = g_path_get_basename(shell ? shell : "");

    return g_strv_contains(known, name) ? shell : "/bin/sh";
}

static void *prepare(const CvToolsetSetup *setup, CvDiagnostics *diagnostics)
{
    const CvNode *variables = cv_node_get(setup->options, "env");
    Shell shell = {
        g_strdup(choose_program()),
        cv_variables_environment(variables, CV_SYNTAX_SHELL, setup->directory, diagnostics)};

    return g_memdup2(&shell, sizeof shell);
}

static void free_shell(void *state)
{
    Shell *shell = state;

    g_free(shell->program);
    g_strfreev(shell->environment);
    g_free(shell);
}

/* Masked before it is clipped, as a cut could leave half of a key. */
static void on_output(const char *bytes, size_t length, void *user)
{
    Command *command = user;
    GString *unmasked = command->unmasked;

    g_string_append_len(unmasked, bytes, (gssize)length);

    size_t ready = cv_secrets_mask_pending(command->invocation->context->secrets, unmasked);

    cv_clip_append(command->output, unmasked->str, ready);
    g_string_erase(unmasked, 0, (gssize)ready);
}

static void on_deadline(void *user)
{
    Command *command = user;

    command->timed_out = true;
    command->invocation->running->cancel(command->invocation->running);
}

/* Appends nothing if the command succeeded. */
static void append_failure(GString *result, const Command *command, int status, const GError *error)
{
    g_autofree char *timeout = cv_duration_format_seconds(command->timeout_ms);

    if (error)
        g_string_printf(result, "Error executing command: %s", error->message);
    else if (command->timed_out)
        g_string_printf(result, "Command timed out after %s; a larger timeout allows more",
                        timeout);
    else if (WIFSIGNALED(status))
        g_string_printf(result, "Error executing command: signal: %s",
                        g_strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) != 0)
        g_string_printf(result, "Error executing command: exit status %d", WEXITSTATUS(status));
}

static void append_leftovers(GString *result, const CvProcessExit *exit)
{
    if (exit->leftovers > 0)
        g_string_append_printf(result, "\n[Ended %d process%s that the command left running.]",
                               exit->leftovers, exit->leftovers == 1 ? "" : "es");
    if (exit->survivors > 0)
        g_string_append_printf(result, "\n[%d of its processes could not be ended.]",
                               exit->survivors);
}

static void on_done(const CvProcessExit *exit, const GError *error, void *user)
{
    g_autofree Command *command = user;
    g_autoptr(GString) unmasked = command->unmasked;
    g_autoptr(CvClip) clip = command->output;
    GString *result = g_string_new(NULL);

    cv_clip_append(clip, unmasked->str, unmasked->len);
    append_failure(result, command, exit->wait_status, error);

    g_autofree char *output = cv_clip_text(clip);
    bool has_failed = result->len > 0;

    g_string_append(result, has_failed ? "\nOutput: " : "");
    g_string_append(result, cv_text_is_blank(output) ? "<no output>" : output);
    append_leftovers(result, exit);
    cv_timer_free(command->deadline);
    cv_invocation_finish(command->invocation, g_string_free(result, FALSE), has_failed);
}

static void start(CvInvocation *invocation)
{
    static const CvProcessHandler handler = {.on_output = on_output, .done = on_done};
    const Shell *shell = invocation->state;
    const CvToolContext *context = invocation->context;
    const char *line = cv_json_get_text(invocation->arguments, "cmd");
    int64_t seconds = cv_json_get_integer(invocation->arguments, "timeout", 0);
    CvProcessOptions options = {
        /* After "--", a line that starts with a dash is still a command. */
        .arguments = (const char *const[]){shell->program, "-c", "--", line, NULL},
        .environment = (const char *const *)shell->environment,
        .directory = invocation->path_count > 0 ? invocation->paths->resolved : context->directory,
    };
    Command *command = g_new(Command, 1);

    *command =
        (Command){.invocation = invocation,
                  .deadline = cv_timer_new(context->loop, on_deadline, command),
                  .timeout_ms = (uint64_t)(seconds ? seconds : DEFAULT_TIMEOUT_SECONDS) * 1000,
                  .unmasked = g_string_new(NULL),
                  .output = cv_clip_new(CV_RESULT_BODY_BYTES)};
    cv_timer_start(command->deadline, command->timeout_ms);
    invocation->running = (CvOp *)cv_process_start(context->loop, &options, &handler, command);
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
    {"safer", NULL, CV_KEY_OPTIONAL}, /* Docker Agent ignores it too */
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
};
