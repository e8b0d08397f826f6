/* What a headless run puts on standard output. */
#pragma once

#include "core/event.h"
#include "ui/console.h"

typedef enum {
    CV_PRINT_MESSAGES,  /* all that the root says */
    CV_PRINT_EVENTS,    /* a line of JSON for each */
    CV_PRINT_LAST,      /* the root's final answer */
    CV_PRINT_LAST_JSON, /* the same as a JSON string */
} CvPrintMode;

/* Returns an owned listener. With `items`, the lines of --each, the result of each line's task
 * takes the place of what the root says. Both pointers are borrowed as long. */
CvListener *cv_printer_new(CvConsole *console, CvPrintMode mode, const GPtrArray *items);

void cv_printer_free(CvListener *listener);
