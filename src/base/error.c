#include "base/error.h"

#include <errno.h>

GQuark cv_error_quark(void)
{
    return g_quark_from_static_string("covey");
}

CvErrorCode cv_error_code_of(const GError *error)
{
    return error->domain == CV_ERROR ? (CvErrorCode)error->code : CV_ERROR_FAILED;
}

const char *cv_error_code_name(CvErrorCode code)
{
    static const char *const names[] = {
        [CV_ERROR_FAILED] = "error",
        [CV_ERROR_CANCELLED] = "canceled",
        [CV_ERROR_MODEL] = "model_error",
        [CV_ERROR_HOOK] = "hook_blocked",
        [CV_ERROR_WORKTREE] = "worktree_error",
        [CV_ERROR_MAX_ITERATIONS] = "max_iterations",
        [CV_ERROR_LOOP] = "loop_detected",
        [CV_ERROR_MAX_TOKENS] = "max_output_tokens",
        [CV_ERROR_MAX_OUTPUT] = "max_output_bytes",
        [CV_ERROR_OVERFLOW] = "context_window",
        [CV_ERROR_COST_BUDGET] = "max_cost",
        [CV_ERROR_TOKEN_BUDGET] = "max_tokens",
        [CV_ERROR_TIME_BUDGET] = "max_time",
        [CV_ERROR_TIMEOUT] = "timeout",
    };

    return names[code];
}

CvErrorCode cv_error_code_from_name(const char *name)
{
    CvErrorCode code = CV_ERROR_TIMEOUT;

    while (code > CV_ERROR_FAILED && g_strcmp0(name, cv_error_code_name(code)) != 0)
        code--;
    return code;
}

const char *cv_error_stop_reason(const GError *error)
{
    if (!error)
        return "normal";

    CvErrorCode code = cv_error_code_of(error);

    if (code == CV_ERROR_CANCELLED || code == CV_ERROR_HOOK || code == CV_ERROR_LOOP)
        return cv_error_code_name(code);
    return cv_error_code_is_budget(code) ? "budget_exceeded" : "error";
}

bool cv_error_code_is_limit(CvErrorCode code)
{
    return code >= CV_ERROR_MAX_ITERATIONS;
}

bool cv_error_code_is_budget(CvErrorCode code)
{
    return code >= CV_ERROR_COST_BUDGET;
}

bool cv_fail(GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(CV_ERROR, CV_ERROR_FAILED, format, arguments));
    va_end(arguments);
    return false;
}

bool cv_fail_errno(GError **error, const char *verb, const char *path)
{
    return cv_fail(error, "cannot %s %s: %s", verb, path, g_strerror(errno));
}

GError *cv_error_new_cancelled(void)
{
    return g_error_new_literal(CV_ERROR, CV_ERROR_CANCELLED, "stopped");
}
