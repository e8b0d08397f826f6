/* The settings that Docker Model Runner takes for a model as a whole, and not with a request. */
#pragma once

#include "model/model.h"

/* Returns the owned body for its _configure endpoint, or NULL if the file sets none of them. */
char *cv_docker_model_runner_settings(const CvModel *model);
