/* The selection and the scrolling of a list whose items are all as high. */
#pragma once

#include "ui/terminal/tty/canvas.h"
#include "ui/terminal/tty/input_decoder.h"

/* Starts zeroed. */
typedef struct {
    int selected;
    int top;
    /* As it was last placed. */
    int count;
    int item_height;
    CvRect area;
} CvList;

/* Fits it to `area`, with the selection in view. Returns how many items show, from `top` on. */
int cv_list_place(CvList *list, CvRect area, int count, int item_height);

/* Moves the selection by key, wheel or click. Returns false if the stroke is none of those, or a
 * click on no item. */
bool cv_list_apply(CvList *list, const CvInputEvent *stroke);
