/* One try at getting a reply from a model. Trying again is the caller's choice: see retry.h. */
#pragma once

#include "io/http.h"
#include "model/model.h"

/* What all requests of a session share. */
typedef struct {
    uv_loop_t *loop;
    CvHttp *http;
    const CvSecrets *secrets;
    uint64_t idle_timeout_ms;
} CvModelClient;

typedef struct {
    /* May cancel the request. */
    CvDeltaFn on_delta;

    /* Optional. Reports progress: about `tokens` so far, or 0 while all output is hidden. */
    void (*on_output)(int64_t tokens, void *user);

    /* `reply` is borrowed for the call and has a stop reason or a failure; being cancelled is a
     * failure. Either way its usage is what the provider reported, and has no cost yet unless
     * `has_cost` is set. */
    void (*done)(const CvReply *reply, void *user);
} CvRequestHandler;

/* Follows the rules of base/op.h. `prompt` is borrowed for the call; the rest until `done`. `model`
 * must be prepared. */
CvOp *cv_request_start(const CvModelClient *client, const CvModel *model, const CvPrompt *prompt,
                       const CvRequestHandler *handler, void *user);
