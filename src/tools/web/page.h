/* Gets one page: asks robots.txt, makes the request, and converts HTML. */
#pragma once

#include "tools/web/request.h"

/* Follows base/op.h. `format` is "markdown", "text" or "html", and the response's text has that
 * form. All that `request` points to is borrowed until `done`, and so is `format`. */
CvOp *cv_page_start(const CvToolContext *context, const CvWebRequest *request, const char *format,
                    CvWebDoneFn done, void *user);
