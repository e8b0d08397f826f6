/* What each event adds to the transcripts. */
#pragma once

#include "ui/terminal/model/view_model.h"

/* `task` is what cv_view_model_apply has just returned for the event. */
void cv_log_builder_apply(CvViewModel *view_model, CvTaskCard *task, const CvEvent *event);
