/* The generation of a model, as its ID gives it. What an API accepts changes between them. */
#pragma once

/* Generations compare as numbers. 0 is an unknown one. */
#define CV_GENERATION(major, minor) (100 * (major) + (minor))

/* Returns CV_GENERATION(4, 5) for "claude" and "claude-sonnet-4-5", or 0 if `id` names no
 * generation of `family`. */
int cv_generation_of(const char *family, const char *id);
