/* A part of the screen, in cells, counted from 0 at the top left. */
#pragma once

#include <stdbool.h>

typedef struct {
    int x;
    int y;
    int width;
    int height;
} CvRect;

/* The space that a box's border and side margins take, counting both sides. */
enum {
    CV_BOX_ROWS = 2,
    CV_BOX_COLUMNS = 4,
};

bool cv_rect_contains(CvRect rect, int x, int y);

/* Returns the area that a box leaves for its content, which may be empty. */
CvRect cv_rect_inside(CvRect box);
int cv_rect_inside_width(int box_width);

/* Each takes a strip off `rect` and returns it. The strip is at most all of `rect`. */
CvRect cv_rect_take_top(CvRect *rect, int height);
CvRect cv_rect_take_bottom(CvRect *rect, int height);
CvRect cv_rect_take_right(CvRect *rect, int width);
