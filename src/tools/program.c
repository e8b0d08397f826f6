#include "tools/program.h"

#include <string.h>
#include <sys/wait.h>

#include "base/clip.h"
#include "base/duration.h"
#include "base/output_filter.h"
#include "base/text.h"
#include "io/process.h"
#include "io/shell_program.h"

typedef struct {
    CvProcess *process;
    CvTimer *deadline;
    uint64_t timeout_ms;
    bool timed_out;
    CvOutputFilter *filter;
    CvClip *output;
    CvProgramDoneFn done;
    void *user;
} Run;

static void on_output(const char *bytes, size_t length, void *user)
{
    cv_output_filter_feed(((Run *)user)->filter, bytes, length);
}

/* Keys are masked after the filter, as `grep --color` can put a colour inside one. */
static void on_text(const char *bytes, size_t length, void *user)
{
    cv_clip_append(((Run *)user)->output, bytes, length);
}

static void on_start(pid_t keeper G_GNUC_UNUSED, void *user)
{
    Run *run = user;

    if (run->timeout_ms > 0)
        cv_timer_start(run->deadline, run->timeout_ms);
}

static void on_deadline(void *user)
{
    Run *run = user;

    run->timed_out = true;
    cv_process_stop(run->process);
}

/* Appends nothing if the command succeeded. */
static void append_failure(GString *result, const Run *run, int status, const GError *error)
{
    g_autofree char *timeout = cv_duration_format_seconds(run->timeout_ms);

    if (error)
        g_string_printf(result, "Error executing command: %s", error->message);
    else if (run->timed_out)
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
    g_autofree Run *run = user;
    g_autoptr(CvClip) clip = run->output;
    g_autoptr(GString) result = g_string_new(NULL);

    append_failure(result, run, exit->wait_status, error);

    size_t redrawn = cv_output_filter_finish(run->filter);
    g_autofree char *output = cv_clip_text(clip);
    bool has_failed = result->len > 0;

    g_string_append(result, has_failed ? "\nOutput: " : "");
    g_string_append(result, cv_text_is_blank(output) ? "<no output>" : output);
    if (redrawn > 0)
        g_string_append_printf(result, "\n[Left out %zu line%s that a carriage return drew over.]",
                               redrawn, cv_plural(redrawn));
    append_leftovers(result, exit);
    cv_timer_free(run->deadline);
    run->done(result->str, has_failed, run->user);
}

/* zsh puts its own values in place of these variables, so that "rm $path" would name every folder
 * of PATH. It leaves them alone when it emulates ksh. */
static bool clashes_with_zsh(char **environment)
{
    static const char *const reserved[] = {"aliases", "argv",    "commands",   "functions",
                                           "history", "modules", "options",    "parameters",
                                           "path",    "prompt",  "signals",    "status",
                                           "watch",   "fpath",   "pipestatus", NULL};
    g_autofree char *shell = g_path_get_basename(cv_shell_program());

    for (const char *const *name = reserved; *name; name++) {
        if (g_environ_getenv(environment, *name))
            return strcmp(shell, "zsh") == 0;
    }
    return false;
}

static char **shell_arguments(const CvProgram *program)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();

    g_strv_builder_add(arguments, cv_shell_program());
    if (clashes_with_zsh(program->environment))
        g_strv_builder_add_many(arguments, "--emulate", "ksh", NULL);
    /* After "--", a line that starts with a dash is still a command. */
    g_strv_builder_add_many(arguments, "-c", "--", program->line, NULL);
    return g_strv_builder_end(arguments);
}

/* Nobody is there to close an editor. With a no-op editor, git keeps an existing message, and fails
 * at once if there is none. Returns the owned environment. */
static char **without_editors(char **environment)
{
    static const char *const editors[][2] = {
        {"GIT_EDITOR", "true"}, {"EDITOR", "false"}, {"VISUAL", "false"}};
    char **changed = g_strdupv(environment);

    for (size_t i = 0; i < G_N_ELEMENTS(editors); i++) {
        const char *name = editors[i][0];
        /* A value that differs from covey's own comes from the toolset's `env`. */
        bool is_inherited = g_strcmp0(g_environ_getenv(changed, name), g_getenv(name)) == 0;

        changed = g_environ_setenv(changed, name, editors[i][1], is_inherited);
    }
    return changed;
}

CvOp *cv_program_start(const CvToolContext *context, const CvProgram *program, CvProgramDoneFn done,
                       void *user)
{
    static const CvProcessHandler handler = {.on_output = on_output, .done = on_done};
    g_auto(GStrv) arguments = shell_arguments(program);
    g_auto(GStrv) environment = without_editors(program->environment);
    CvProcessOptions options = {.sandbox = context->sandbox,
                                .arguments = (const char *const *)arguments,
                                .environment = (const char *const *)environment,
                                .directory = program->directory,
                                .slots = context->command_slots,
                                .on_start = on_start};
    Run *run = g_new(Run, 1);

    *run = (Run){.deadline = cv_timer_new(context->loop, on_deadline, run),
                 .timeout_ms = program->timeout_ms,
                 .filter = cv_output_filter_new(on_text, run),
                 .output = cv_clip_new(CV_RESULT_BODY_BYTES, context->secrets),
                 .done = done,
                 .user = user};
    run->process = cv_process_start(context->loop, &options, &handler, run);
    return (CvOp *)run->process;
}

static void finish_call(const char *result, bool has_failed, void *invocation)
{
    cv_invocation_finish(invocation, g_strdup(result), has_failed);
}

void cv_program_answer(CvInvocation *invocation, const CvProgram *program)
{
    invocation->running = cv_program_start(invocation->context, program, finish_call, invocation);
}
