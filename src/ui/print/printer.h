/* What a headless run puts on standard output. */
#pragma once

#include "core/event.h"
#include "ui/print/console.h"

typedef enum {
    CV_PRINT_MESSAGES,  /* all that the root says */
    CV_PRINT_ANSWERS,   /* the root's answer in each turn; not with `items` */
    CV_PRINT_EVENTS,    /* a line of JSON for each */
    CV_PRINT_LAST,      /* the root's final answer */
    CV_PRINT_LAST_JSON, /* the same as JSON: a string, unless the answer is structured */
} CvPrintMode;

/* Returns an owned listener. `items` is NULL or the lines of --each: except in CV_PRINT_EVENTS, the
 * result of each line's task then takes the place of what the root says. Both pointers are borrowed
 * as long as the listener. */
CvListener *cv_printer_new(CvConsole *console, CvPrintMode mode, const GPtrArray *items);

/* The listener must have been unsubscribed. */
void cv_printer_free(CvListener *listener);
