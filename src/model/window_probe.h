/* Queries a local server once, before a model's first request, however many requests wait. */
#pragma once

#include "model/request.h"

#define CV_SERVER_DROPS_TOOLS                                                                      \
    "the model's chat template has no place for tools, so the server would drop them and the "     \
    "model would make up its answer; use another model, or give llama-server a template with "     \
    "tools (--chat-template-file)"

/* Returns an owned probe, or NULL if the model needs none. The probe sets the model's
 * `context_tokens`, and the model must outlive it. */
CvWindowProbe *cv_window_probe_new(CvModel *model);

/* Whether a request must wait for the probe. Accepts NULL. */
bool cv_window_probe_is_needed(const CvWindowProbe *probe, bool has_tools);

/* Skips the requests about the window, one of which loads the model. */
void cv_window_probe_ask_only_about_tools(CvWindowProbe *probe);

/* Completes once the server has been asked, or has proved to be down or to lack the model. It fails
 * only if it is cancelled. `client` is borrowed until `done`. */
CvOp *cv_window_probe_await(CvWindowProbe *probe, const CvModelClient *client, CvDoneFn done,
                            void *user);

/* Returns the owned warning the first time, and afterwards NULL. */
char *cv_window_probe_take_warning(CvWindowProbe *probe);

/* Whether the server would drop a request's tools. If so, it is asked again at the next wait, since
 * the user may have restarted it by then. */
bool cv_window_probe_take_tool_refusal(CvWindowProbe *probe);

/* Returns the `cut_at_tokens` of CvFindings. Accepts NULL. */
int64_t cv_window_probe_cut_at_tokens(const CvWindowProbe *probe);

/* No request may still be waiting for the probe. Accepts NULL. */
void cv_window_probe_free(CvWindowProbe *probe);
