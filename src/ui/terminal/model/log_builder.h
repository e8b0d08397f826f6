/* What each event adds to the transcripts. */
#pragma once

#include "ui/terminal/model/view_model.h"

/* `task` is what cv_scene_apply has just returned for the event. */
void cv_narrate(CvScene *scene, CvTaskCard *task, const CvEvent *event);
