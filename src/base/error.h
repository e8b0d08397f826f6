/* The one GError domain of covey. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define CV_ERROR (cv_error_quark())

typedef enum {
    CV_ERROR_FAILED,
    CV_ERROR_CANCELLED,
    CV_ERROR_MODEL,
    CV_ERROR_HOOK,
    CV_ERROR_WORKTREE, /* it could not be made, or its work could not be committed */
    /* The rest are limits: a receipt names the one that ended its task. */
    CV_ERROR_MAX_ITERATIONS,
    CV_ERROR_LOOP,
    CV_ERROR_MAX_TOKENS,
    CV_ERROR_MAX_OUTPUT,
    CV_ERROR_OVERFLOW,
    /* The remaining limits are budgets. */
    CV_ERROR_COST_BUDGET,
    CV_ERROR_TOKEN_BUDGET,
    CV_ERROR_TIME_BUDGET,
    CV_ERROR_TIMEOUT,
} CvErrorCode;

GQuark cv_error_quark(void);

/* The code of `error`, or CV_ERROR_FAILED if it is GLib's, whose codes mean other things. */
CvErrorCode cv_error_code_of(const GError *error);

/* The stable name that events and receipts use for `code`. */
const char *cv_error_code_name(CvErrorCode code);

/* Returns CV_ERROR_FAILED for NULL or an unknown name. */
CvErrorCode cv_error_code_from_name(const char *name);

/* Docker Agent's coarser word for why a turn ended. `error` is NULL if it ended well. */
const char *cv_error_stop_reason(const GError *error);

/* Whether `code` is in that group of CvErrorCode. Every budget is a limit too. */
bool cv_error_code_is_limit(CvErrorCode code);
bool cv_error_code_is_budget(CvErrorCode code);

/* Sets a CV_ERROR_FAILED error and returns false. `error` may be NULL. */
bool cv_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* As cv_fail, with the message "cannot VERB PATH: " and the text of errno. */
bool cv_fail_errno(GError **error, const char *verb, const char *path);

/* Returns an owned CV_ERROR_CANCELLED error. */
GError *cv_error_new_cancelled(void);
