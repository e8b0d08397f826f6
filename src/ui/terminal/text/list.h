/* The selection and the scrolling of a list whose items all have the same height. */
#pragma once

#include "ui/terminal/tty/canvas.h"
#include "ui/terminal/tty/input_decoder.h"

/* Starts zeroed. */
typedef struct {
    int selected;
    int top;
    /* These record how the list was last placed. */
    int count;
    int item_height;
    CvRect area;
} CvList;

/* Fits the list to `area`, with the selection in view. Returns how many items show from `top`. */
int cv_list_place(CvList *list, CvRect area, int count, int item_height);

/* Moves the selection by key, wheel or click. Returns false for any other input, and for a click
 * that misses every item. */
bool cv_list_apply(CvList *list, const CvInputEvent *input);
