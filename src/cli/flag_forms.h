/* The further ways in which Docker Agent lets a list be written. Each function adds to `values`
 * what one written value stands for. These calls block. */
#pragma once

#include <glib.h>

void cv_flag_forms_models(GStrvBuilder *values, const char *written);
void cv_flag_forms_env_files(GStrvBuilder *values, const char *written);
void cv_flag_forms_prompt_file(GStrvBuilder *values, const char *written);
