/* Recognises a tool call that a model wrote as text. That happens when its server does not parse
 * the form of its chat template, or when the model gets that form slightly wrong. */
#pragma once

#include "tools/toolbox.h"

/* Whether the reply `text` is such a call, perhaps after a remark. A call that is quoted and then
 * discussed does not count. `toolbox` has the names that a call can have, or is NULL if they are
 * unknown. */
bool cv_is_written_call(const char *text, const CvToolbox *toolbox);

/* Returns the owned content of `text` if it is exactly one fenced Markdown block, or else NULL. */
char *cv_unfence(const char *text);
