#include "tools/program.h"

#include <string.h>
#include <sys/wait.h>

#include "base/clip.h"
#include "base/duration.h"
#include "base/text.h"

typedef struct {
    CvProcess *process;
    const CvSecrets *secrets;
    CvTimer *deadline;
    uint64_t timeout_ms;
    bool timed_out;
    GString *unmasked; /* output that may be the start of a key */
    CvClip *output;
    CvProgramDoneFn done;
    void *user;
} Program;

/* Masked before it is clipped, as a cut could leave half of a key. */
static void on_output(const char *bytes, size_t length, void *user)
{
    Program *program = user;
    GString *unmasked = program->unmasked;

    g_string_append_len(unmasked, bytes, (gssize)length);

    size_t ready = cv_secrets_mask_pending(program->secrets, unmasked);

    cv_clip_append(program->output, unmasked->str, ready);
    g_string_erase(unmasked, 0, (gssize)ready);
}

static void on_deadline(void *user)
{
    Program *program = user;

    program->timed_out = true;
    cv_process_stop(program->process);
}

/* Appends nothing if the command succeeded. */
static void append_failure(GString *result, const Program *program, int status, const GError *error)
{
    g_autofree char *timeout = cv_duration_format_seconds(program->timeout_ms);

    if (error)
        g_string_printf(result, "Error executing command: %s", error->message);
    else if (program->timed_out)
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
    g_autofree Program *program = user;
    g_autoptr(GString) unmasked = program->unmasked;
    g_autoptr(CvClip) clip = program->output;
    g_autoptr(GString) result = g_string_new(NULL);

    cv_clip_append(clip, unmasked->str, unmasked->len);
    append_failure(result, program, exit->wait_status, error);

    g_autofree char *output = cv_clip_text(clip);
    bool has_failed = result->len > 0;

    g_string_append(result, has_failed ? "\nOutput: " : "");
    g_string_append(result, cv_text_is_blank(output) ? "<no output>" : output);
    append_leftovers(result, exit);
    cv_timer_free(program->deadline);
    program->done(result->str, has_failed, program->user);
}

CvOp *cv_program_start(const CvToolContext *context, const CvProcessOptions *options,
                       uint64_t timeout_ms, CvProgramDoneFn done, void *user)
{
    static const CvProcessHandler handler = {.on_output = on_output, .done = on_done};
    Program *program = g_new(Program, 1);

    *program = (Program){.secrets = context->secrets,
                         .deadline = cv_timer_new(context->loop, on_deadline, program),
                         .timeout_ms = timeout_ms,
                         .unmasked = g_string_new(NULL),
                         .output = cv_clip_new(CV_RESULT_BODY_BYTES),
                         .done = done,
                         .user = user};
    if (timeout_ms > 0)
        cv_timer_start(program->deadline, timeout_ms);
    program->process = cv_process_start(context->loop, options, &handler, program);
    return (CvOp *)program->process;
}

static void finish_call(const char *result, bool has_failed, void *invocation)
{
    cv_invocation_finish(invocation, g_strdup(result), has_failed);
}

void cv_program_answer(CvInvocation *invocation, const CvProcessOptions *options,
                       uint64_t timeout_ms)
{
    invocation->running =
        cv_program_start(invocation->context, options, timeout_ms, finish_call, invocation);
}

/* Rules read a line by POSIX quoting, so a shell with other quoting, like fish, is not used. */
const char *cv_program_shell(void)
{
    static const char *const known[] = {"bash", "dash", "ksh", "sh", "zsh", NULL};
    const char *shell = g_getenv("SHELL");
    g_autofree char *name = g_path_get_basename(shell ? shell : "");

    return g_strv_contains(known, name) ? shell : "/bin/sh";
}
