/* Fits a model's requests to its server: by the quirks that are known beforehand, and by those that
 * the server's refusals show. Does no I/O. */
#pragma once

#include "model/model.h"

/* Chooses the API through which to call the model. Its provider must have a codec. */
const CvCodec *cv_adaptation_choose_codec(const CvModel *model);

/* Completes the settings of a model that has its codec and its endpoint, and adds the codec's
 * headers. Call it once. `longest_reply` is the model's own limit in tokens, or 0 if unknown. */
void cv_adaptation_begin(CvModel *model, int64_t longest_reply, CvDiagnostics *diagnostics);

/* Returns the owned body of a request. */
json_t *cv_adaptation_encode(const CvModel *model, const CvPrompt *prompt);

/* Looks at how a request ended. If a request in another form would do better, the model's later
 * requests take that form, and the reply gets a failure whose cause is CV_CAUSE_QUIRK. That happens
 * only a bounded number of times. `revision` is the model's revision at the time of encoding. */
void cv_adaptation_learn(const CvModel *model, unsigned revision, CvReply *reply);
