/* The settings of a Claude model, which each generation takes in a different form. */
#pragma once

#include "model/codec.h"

/* Implements CvCodec's `configure`. */
bool cv_anthropic_configure(CvRequestSettings *settings, GPtrArray *headers, GError **error);
