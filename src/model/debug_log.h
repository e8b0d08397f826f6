/* The log of --debug: each request to a model's server and its reply, as they were on the wire.
 *
 * A process has one log, which only the loop's thread uses. Lines are written as they come, so the
 * log is whole after a crash. Each has the time, a number for its request, and ">" for what was
 * sent, "<" for what was received or "=" for a remark. */
#pragma once

#include "base/secrets.h"
#include "io/http.h"

typedef struct CvLoggedRequest CvLoggedRequest;

/* Appends to the file from now on. A file that is made can be read only by its owner. */
bool cv_debug_log_open(const char *path, GError **error);

/* Fails if a write has failed, which ended the log. Does nothing if no log was opened. */
bool cv_debug_log_close(GError **error);

/* Logs a request that is about to start, and returns its owned entry, or NULL if there is no log.
 * The functions below accept that NULL. `secrets` is borrowed until the entry ends. */
CvLoggedRequest *cv_debug_log_request(const CvHttpRequest *request, const char *remark,
                                      const CvSecrets *secrets);

/* Logs more of the response. `bytes` may be split anywhere. */
void cv_debug_log_body(CvLoggedRequest *entry, CvTransfer *transfer, const char *bytes,
                       size_t length);

/* Logs how the transfer ended, and frees the entry. `error` is NULL if it ended properly. */
void cv_debug_log_end(CvLoggedRequest *entry, CvTransfer *transfer, const GError *error);
