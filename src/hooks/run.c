#include "hooks/run.h"

#include <sys/wait.h>

#include "base/clip.h"
#include "base/duration.h"
#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/work.h"
#include "config/expand.h"
#include "hooks/answer.h"
#include "hooks/builtins.h"
#include "io/process.h"
#include "io/shell_program.h"

enum {
    BLOCKING_EXIT_CODE = 2,
    SIGNAL_EXIT_BASE = 128, /* as a shell reports a signal */
    MAX_OUTPUT_BYTES = 16 * 1024 * 1024,
    MAX_STDERR_BYTES = 2000,
    MAX_FAILURE_CHARACTERS = 300,
};

typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvHookJob job;
    guint next;
    bool is_cancelled;
    CvSoon step;
    CvDoneFn done;
    void *user;

    /* These belong to the hook that is running. */
    const CvHook *hook;
    CvOp *running;
    CvTimer *deadline;
    GString *output;
    CvClip *stderr_clip;
    GError *error;
} Run;

static void cut_short(Run *run, const char *reason)
{
    if (!run->error)
        cv_fail(&run->error, "%s", reason);
    run->running->cancel(run->running);
}

static void on_deadline(void *user)
{
    Run *run = user;
    g_autofree char *limit = cv_duration_format_seconds(run->hook->timeout_ms);
    g_autofree char *reason = g_strdup_printf("it took longer than %s", limit);

    cut_short(run, reason);
}

static void on_output(const char *bytes, size_t length, void *user)
{
    Run *run = user;

    if (run->output->len + length > MAX_OUTPUT_BYTES)
        cut_short(run, "it printed more than 16 MiB");
    else
        g_string_append_len(run->output, bytes, (gssize)length);
}

static void on_error_output(const char *bytes, size_t length, void *user)
{
    cv_clip_append(((Run *)user)->stderr_clip, bytes, length);
}

/* After a byte order mark, a JSON answer that blocks would be taken for plain text. */
static char *printed_text(Run *run)
{
    cv_file_apply_byte_order_mark(run->output);

    g_autofree char *valid = g_utf8_make_valid(run->output->str, (gssize)run->output->len);

    return g_strstrip(cv_secrets_mask(run->job.secrets, valid));
}

static void interpret(Run *run, int status)
{
    const CvHookJob *job = &run->job;
    g_autofree char *stderr_text = g_strstrip(cv_clip_text(run->stderr_clip));
    g_autofree char *output = printed_text(run);
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_EXIT_BASE + WTERMSIG(status);

    if (code == BLOCKING_EXIT_CODE && run->hook->event->traits & CV_HOOK_BLOCKS)
        cv_outcome_refuse(job->outcome, run->hook, *stderr_text ? stderr_text : output);
    else if (code != 0)
        cv_fail(&run->error, "it exited with code %d%s%s", code, *stderr_text ? ": " : "",
                stderr_text);
    else
        cv_hook_read_answer(run->hook, output, job->input, job->outcome, &run->error);
}

static void handle_failure(const Run *run, const char *message)
{
    const CvHook *hook = run->hook;
    g_autofree char *line = cv_text_one_line(message, MAX_FAILURE_CHARACTERS);
    g_autofree char *reason = g_strdup_printf("it failed: %s", line);

    if (hook->on_error == CV_ON_ERROR_BLOCK && hook->event->traits & CV_HOOK_BLOCKS)
        cv_outcome_refuse(run->job.outcome, hook, reason);
    else if (hook->on_error != CV_ON_ERROR_IGNORE)
        cv_outcome_add_remark(run->job.outcome,
                              g_strdup_printf("%s failed: %s", hook->label, line));
}

static void on_exit_of_command(const CvProcessExit *exit, const GError *error, void *user)
{
    Run *run = user;

    if (error && !run->error)
        run->error = g_error_copy(error);
    if (!run->error)
        interpret(run, exit->wait_status);
    if (run->error && !run->is_cancelled)
        handle_failure(run, run->error->message);
    run->running = NULL;
    g_clear_error(&run->error);
    g_clear_pointer(&run->deadline, cv_timer_free);
    g_clear_pointer(&run->stderr_clip, cv_clip_free);
    g_string_free(g_steal_pointer(&run->output), TRUE);
    cv_soon_schedule(&run->step);
}

static GStrv make_arguments(const CvHook *hook)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GPtrArray) parameters = cv_node_names(cv_node_get(hook->node, "args"));

    if (hook->builtin)
        g_strv_builder_add_many(builder, "/bin/sh", "-c", hook->builtin->script, NULL);
    else
        g_strv_builder_add_many(builder, cv_shell_program(), "-c",
                                cv_node_get_text(hook->node, "command"), NULL);
    g_strv_builder_add(builder, "hook"); /* $0 */
    for (guint i = 0; i < parameters->len; i++)
        g_strv_builder_add(builder, parameters->pdata[i]);
    return g_strv_builder_end(builder);
}

static char *choose_directory(const Run *run)
{
    const char *written = cv_node_get_text(run->hook->node, "working_dir");
    g_autofree char *expanded = cv_expand(written ? written : ".", run->hook->node->position, NULL);

    return cv_path_absolute(run->job.directory, expanded);
}

/* These variables let a one-line hook copy from the checkout without parsing its input. */
static GStrv make_environment(const Run *run)
{
    const char *source = cv_json_get_text(run->job.input, "worktree_source_dir");
    GStrv environment = g_strdupv(run->hook->environment);

    if (run->hook->builtin) {
        g_autofree char *joined = g_strjoinv(" ", (char **)cv_secret_patterns);
        g_autoptr(GString) names = g_string_new(joined);

        /* A star in a rule spans folders, but a star in git's globs does not. */
        g_string_replace(names, "/* ", "/** ", 0);
        environment = g_environ_setenv(environment, "COVEY_SECRET_NAMES", names->str, TRUE);
    }
    return source ? g_environ_setenv(environment, "COVEY_SOURCE_DIR", source, TRUE) : environment;
}

static void start_command(Run *run)
{
    static const CvProcessHandler handler = {on_output, on_error_output, on_exit_of_command};
    g_auto(GStrv) arguments = make_arguments(run->hook);
    g_auto(GStrv) environment = make_environment(run);
    g_autofree char *directory = choose_directory(run);
    g_autoptr(GString) input = g_string_new(NULL);
    CvProcessOptions options = {.sandbox = &cv_no_sandbox,
                                .arguments = (const char *const *)arguments,
                                .environment = (const char *const *)environment,
                                .directory = directory,
                                .has_input = true};
    CvProcess *process = cv_process_start(run->job.loop, &options, &handler, run);

    cv_json_append_line(input, run->job.input);
    cv_process_write(process, input->str, input->len);
    cv_process_close_input(process);
    run->running = (CvOp *)process;
    run->output = g_string_new(NULL);
    run->stderr_clip = cv_clip_new(MAX_STDERR_BYTES, run->job.secrets);
    run->deadline = cv_timer_new(run->job.loop, on_deadline, run);
    cv_timer_start(run->deadline, run->hook->timeout_ms);
}

static void run_builtin_in_thread(void *user)
{
    const Run *run = user;

    run->hook->builtin->run(&(CvBuiltinCall){run->hook, run->job.input, run->job.directory,
                                             run->job.policy, run->job.outcome});
}

/* A builtin is cancelled only along with its run, so the error adds nothing. */
static void on_builtin_done(const GError *error G_GNUC_UNUSED, void *user)
{
    Run *run = user;

    run->running = NULL;
    cv_soon_schedule(&run->step);
}

static void update_input(const Run *run)
{
    const CvHookJob *job = &run->job;

    cv_json_set_text(job->input, "hook_event_name", run->hook->event->name);
    cv_json_set_text(job->input, "tool_response", job->outcome->response);
    if (job->outcome->input)
        json_object_set(job->input, "tool_input", job->outcome->input);
}

static void advance(void *user)
{
    Run *run = user;

    if (run->is_cancelled || run->job.outcome->refuser || run->next == run->job.hooks->len) {
        run->job.outcome->is_cancelled = run->is_cancelled;
        run->done(NULL, run->user);
        g_free(run);
        return;
    }
    run->hook = run->job.hooks->pdata[run->next++];
    update_input(run);
    if (run->hook->builtin && run->hook->builtin->run)
        run->running = cv_work_start(run->job.loop, run_builtin_in_thread, on_builtin_done, run);
    else
        start_command(run);
}

static void cancel(CvOp *op)
{
    Run *run = (Run *)op;

    run->is_cancelled = true;
    cv_op_cancel(run->running);
}

CvOp *cv_hooks_run(const CvHookJob *job, CvDoneFn done, void *user)
{
    Run *run = g_new(Run, 1);

    *run = (Run){.op.cancel = cancel, .job = *job, .done = done, .user = user};
    cv_soon_init(&run->step, job->loop, advance, run);
    cv_soon_schedule(&run->step);
    return &run->op;
}
