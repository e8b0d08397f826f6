/* How a task ended, and the receipt for what it did. */
#pragma once

#include "base/error.h"
#include "core/usage.h"

typedef enum {
    CV_STATUS_QUEUED,
    CV_STATUS_RUNNING,
    CV_STATUS_STOPPING,
    CV_STATUS_COMPLETED,
    CV_STATUS_FAILED,
    CV_STATUS_STOPPED,
} CvStatus;

enum {
    CV_STATUS_COUNT = CV_STATUS_STOPPED + 1
};

const char *cv_status_name(CvStatus status);
bool cv_status_is_final(CvStatus status);

/* Returns an owned "3 completed, 1 failed" from a count for each status. */
char *cv_status_format_counts(const size_t counts[CV_STATUS_COUNT]);

/* The cause of a denial that the user gave when asked. */
#define CV_DENIED_BY_USER "the user"

/* The start of the note of a task that did some work, and then completed without an answer. */
#define CV_NOTE_NO_ANSWER "it gave no final answer"

/* What a JSON receipt says beside its changed files, if there may be others. */
#define CV_UNLISTED_CHANGES "files_changed covers only file tools; commands may have changed others"

/* A tool call that the rules refused. Reference-counted; its strings are owned. */
typedef struct {
    char *tool;
    char *arguments; /* a JSON object */
    char *cause;     /* the rule or setting that forbids it, or NULL if it only lacked approval */
    char *flags;     /* without a cause: the --allow flags that would let it through */
} CvDenial;

/* Returns an owned, empty denial. */
CvDenial *cv_denial_new(void);
CvDenial *cv_denial_ref(CvDenial *denial);
void cv_denial_unref(CvDenial *denial);

/* Returns an owned {tool, arguments}. */
json_t *cv_denial_to_json(const CvDenial *denial);

/* Reference-counted. Its task fills it in while it runs, and shares it once it has ended. */
typedef struct {
    CvStatus status;
    char *output;       /* its answer; for a task that did not complete, all its text so far */
    bool is_structured; /* its agent was asked to answer in JSON */
    GError *error;      /* set if and only if it failed */
    CvUsage usage;      /* its own, without that of its descendants */
    uint64_t runtime_ms;
    GPtrArray *denials;        /* CvDenial */
    GPtrArray *changed_files;  /* strings, each once */
    bool has_unlisted_changes; /* it ran a command or the like, which may have changed others */
    GPtrArray *notes;          /* strings: what else its parent should know */
    json_t *worktree; /* of a task that has its own: as in CV_EVENT_WORKTREE, when it ended */
} CvResult;

/* Returns an owned result with empty lists and no output yet. */
CvResult *cv_result_new(void);
CvResult *cv_result_ref(CvResult *result);
void cv_result_unref(CvResult *result);

/* Returns an owned copy whose output is NULL. It shares the lists, which no longer change. */
CvResult *cv_result_without_output(const CvResult *result);

/* Adds the denials and the changed files of `earlier`. */
void cv_result_inherit_receipt(CvResult *result, const CvResult *earlier);

/* Whether it completed and its output says something. Accepts NULL. */
bool cv_result_has_answer(const CvResult *result);

/* Whether its receipt has the note CV_NOTE_NO_ANSWER. */
bool cv_result_lacks_answer(const CvResult *result);

/* The static name of the limit that ended the task, or NULL. */
const char *cv_result_limit(const CvResult *result);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvResult, cv_result_unref)
