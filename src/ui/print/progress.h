/* What a headless run puts on standard error: a line for each thing worth knowing, status lines at
 * a terminal, and the closing table. */
#pragma once

#include "core/event.h"
#include "ui/print/console.h"
#include "ui/print/unmerged_list.h"

/* Returns an owned listener. `console` is borrowed as long as the listener. */
CvListener *cv_progress_new(uv_loop_t *loop, CvConsole *console, CvSiftFn sift);

/* The listener must have been unsubscribed. */
void cv_progress_free(CvListener *listener);
