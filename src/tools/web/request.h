/* An HTTP request made for a model: guarded at every redirect, and bounded in time and size. */
#pragma once

#include "tools/invocation.h"
#include "tools/web/url.h"

enum {
    CV_WEB_DEFAULT_TIMEOUT_SECONDS = 30,
};

/* All but `url` is borrowed until `done`. */
typedef struct {
    const char *url;
    const CvNode *options;    /* of the toolset: for `allow_private_ips` */
    const GPtrArray *headers; /* "Name: value"; they go only to the origin of `url` */
    const char *accept;       /* unless `headers` has its own; or NULL */
    const char *method;       /* NULL for GET */
    const char *json;         /* the body, or NULL */
    uint64_t deadline_ms;     /* by the loop's clock */

    /* Optional. Asked about `url`, and then about each redirect. */
    bool (*admits)(const CvUrl *url, const void *guard, GError **error);
    const void *guard;
} CvWebRequest;

typedef struct {
    const char *url; /* after any redirects */
    int status;
    const char *content_type; /* in lower case; "" if it has none */
    const char *text;         /* the body as UTF-8, or NULL if it is not text */
    bool is_cut;              /* at 2 MiB */
} CvWebResponse;

/* Exactly one of `response` and `error` is set, and is borrowed for the call. */
typedef void (*CvWebDoneFn)(const CvWebResponse *response, const GError *error, void *user);

/* Follows base/op.h. */
CvOp *cv_web_start(const CvToolContext *context, const CvWebRequest *request, CvWebDoneFn done,
                   void *user);

/* Appends the line that tells a model of `is_cut`. */
void cv_web_append_cut_note(GString *result);
