/* Converts a page in a second covey process. On hostile HTML the parser can abort or take minutes,
 * and a thread could be neither contained nor stopped. */
#pragma once

#include "tools/invocation.h"

/* Exactly one of `text` and `error` is set, and is borrowed for the call. */
typedef void (*CvConvertedFn)(const char *text, const GError *error, void *user);

/* Follows base/op.h, but a cancelled one fails like any other. `format` is "markdown" or "text",
 * and `url` is where `html` came from. */
CvOp *cv_conversion_start(uv_loop_t *loop, const char *html, const char *url, const char *format,
                          CvConvertedFn done, void *user);

/* Whether this process was started to convert a page. */
bool cv_conversion_is_wanted(int count, char **arguments);

/* The main function of that process, from standard input to output. It may exit and not return. */
int cv_conversion_run(char **arguments);
