/* Puts an inquiry to a local server once, ahead of a model's first request, however many requests
 * are waiting. */
#pragma once

#include "model/request.h"

/* Returns an owned survey, or NULL if the model needs none. It sets the model's `context_tokens`,
 * and borrows the model for as long as it lives. */
CvSurvey *cv_survey_new(CvModel *model);

/* Completes once the server has been asked, or has proved to be down or to lack the model. It fails
 * only if it is cancelled. `client` is borrowed until `done`. */
CvOp *cv_survey_await(CvSurvey *survey, const CvModelClient *client, CvDoneFn done, void *user);

/* Returns the owned warning the first time, and afterwards NULL. */
char *cv_survey_take_warning(CvSurvey *survey);

/* As CvFindings has it. Accepts NULL. */
int64_t cv_survey_cut_at_tokens(const CvSurvey *survey);

/* Only once nothing waits for it. Accepts NULL. */
void cv_survey_free(CvSurvey *survey);
