#include "tools/invocation.h"

#include "base/path.h"
#include "base/work.h"
#include "tools/shell_files/find.h"

typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvInvocation *invocation;
    const json_t *written; /* a string, an array of them, or NULL */
    CvOp *work;
    atomic_bool is_cancelled;
    GError *error;
} Resolution;

static void find_files(Resolution *resolution, const char *line)
{
    CvInvocation *invocation = resolution->invocation;
    const CvToolContext *context = invocation->context;
    const CvToolsetType *toolset = invocation->toolset;
    const char *usual =
        toolset->get_working_dir ? toolset->get_working_dir(invocation->state) : ".";
    g_autofree char *spelled = cv_path_absolute(context->directory, usual);
    g_autofree char *cwd = invocation->path_count > 0
                               ? g_strdup(invocation->paths->resolved)
                               : cv_path_resolve("/", spelled, &resolution->error);

    if (cwd)
        invocation->files = cv_shell_files_find(context->policy, context->directory, cwd, line,
                                                &resolution->is_cancelled);
}

static void resolve_in_thread(void *user)
{
    Resolution *resolution = user;
    CvInvocation *invocation = resolution->invocation;
    const char *directory = invocation->context->directory;
    const json_t *written = resolution->written;

    for (size_t i = 0; i < invocation->path_count && !resolution->error; i++) {
        const char *path =
            json_string_value(json_is_array(written) ? json_array_get(written, i) : written);

        invocation->paths[i].spelled = cv_path_absolute(directory, path);
        invocation->paths[i].resolved = cv_path_resolve(directory, path, &resolution->error);
    }

    CvAction action = cv_invocation_action(invocation);

    if (!resolution->error && cv_action_shell_line(&action))
        find_files(resolution, cv_action_shell_line(&action));
}

static void cancel_resolution(CvOp *op)
{
    Resolution *resolution = (Resolution *)op;

    resolution->is_cancelled = true;
    resolution->work->cancel(resolution->work);
}

static void on_resolved(const GError *cancellation, void *user)
{
    g_autofree Resolution *resolution = user;
    g_autoptr(GError) problem = resolution->error;
    const GError *error = cancellation ? cancellation : problem;

    resolution->invocation->running = NULL;
    if (error)
        cv_invocation_fail(resolution->invocation, "%s", error->message);
    cv_soon_schedule(resolution->invocation->wake);
}

void cv_invocation_resolve_paths(CvInvocation *invocation)
{
    const CvParameter *parameter = cv_parameters_find_path(invocation->tool->parameters);
    const json_t *written =
        parameter ? json_object_get(invocation->arguments, parameter->name) : NULL;

    if (!written && invocation->tool->access != CV_ACCESS_SHELL) {
        cv_soon_schedule(invocation->wake);
        return;
    }

    Resolution *resolution = g_new(Resolution, 1);

    *resolution =
        (Resolution){.op.cancel = cancel_resolution, .invocation = invocation, .written = written};
    invocation->path_count = json_is_array(written) ? json_array_size(written) : written != NULL;
    invocation->paths = g_new0(CvActionPath, invocation->path_count);
    invocation->running = &resolution->op;
    resolution->work =
        cv_work_start(invocation->context->loop, resolve_in_thread, on_resolved, resolution);
}

CvAction cv_invocation_action(const CvInvocation *invocation)
{
    const CvParameter *path = cv_parameters_find_path(invocation->tool->parameters);
    const CvToolsetType *toolset = invocation->toolset;
    bool has_list = toolset && toolset->get_allow_list;

    return (CvAction){.tool = invocation->tool->name,
                      .rule_names = invocation->tool->rule_names,
                      .access = invocation->tool->access,
                      .arguments = invocation->arguments,
                      .directory = invocation->context->directory,
                      .path_key = path ? path->name : NULL,
                      .paths = invocation->paths,
                      .path_count = invocation->path_count,
                      .allow_list = has_list ? toolset->get_allow_list(invocation->state) : NULL,
                      .files = invocation->files};
}

const char *cv_invocation_forbids(const CvInvocation *invocation, const CvActionPath *path)
{
    if (!invocation->toolset->forbids)
        return NULL;

    g_autofree char *spelled = cv_policy_original_path(invocation->context->policy, path->spelled);
    g_autofree char *resolved =
        cv_policy_original_path(invocation->context->policy, path->resolved);

    return invocation->toolset->forbids(invocation->state, &(CvActionPath){spelled, resolved});
}

void cv_invocation_finish(CvInvocation *invocation, char *output, bool is_error)
{
    g_assert(!invocation->output);
    invocation->running = NULL;
    invocation->output = output;
    invocation->is_error = is_error;
    cv_soon_schedule(invocation->wake);
}

void cv_invocation_fail(CvInvocation *invocation, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    cv_invocation_finish(invocation, g_strdup_vprintf(format, arguments), true);
    va_end(arguments);
}

void cv_invocation_fail_unanswered(CvInvocation *invocation, const char *cause)
{
    cv_invocation_fail(invocation, "%s%s", cause,
                       invocation->tool->access == CV_ACCESS_READ
                           ? ""
                           : "\nThe outcome of this call is unknown, and it was not sent again. It "
                             "may have taken effect. Check before you repeat it.");
}

void cv_invocation_clear(CvInvocation *invocation)
{
    g_clear_pointer(&invocation->versions, json_decref);
    for (size_t i = 0; i < invocation->path_count; i++) {
        g_free(invocation->paths[i].spelled);
        g_free(invocation->paths[i].resolved);
    }
    invocation->path_count = 0;
    g_clear_pointer(&invocation->paths, g_free);
    g_clear_pointer(&invocation->files, cv_shell_files_free);
    g_clear_pointer(&invocation->arguments, json_decref);
    g_clear_pointer(&invocation->changed_files, g_ptr_array_unref);
    g_clear_pointer(&invocation->images, g_array_unref);
    g_clear_pointer(&invocation->output, g_free);
}
