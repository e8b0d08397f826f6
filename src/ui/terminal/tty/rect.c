#include "ui/terminal/tty/rect.h"

#include <glib.h>

bool cv_rect_contains(CvRect rect, int x, int y)
{
    return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

CvRect cv_rect_inside(CvRect box)
{
    return (CvRect){.x = box.x + CV_BOX_COLUMNS / 2,
                    .y = box.y + CV_BOX_ROWS / 2,
                    .width = cv_rect_inside_width(box.width),
                    .height = MAX(box.height - CV_BOX_ROWS, 0)};
}

int cv_rect_inside_width(int box_width)
{
    return MAX(box_width - CV_BOX_COLUMNS, 0);
}

CvRect cv_rect_take_top(CvRect *rect, int height)
{
    CvRect strip = {rect->x, rect->y, rect->width, CLAMP(height, 0, rect->height)};

    rect->y += strip.height;
    rect->height -= strip.height;
    return strip;
}

CvRect cv_rect_take_bottom(CvRect *rect, int height)
{
    height = CLAMP(height, 0, rect->height);
    rect->height -= height;
    return (CvRect){rect->x, rect->y + rect->height, rect->width, height};
}

CvRect cv_rect_take_right(CvRect *rect, int width)
{
    width = CLAMP(width, 0, rect->width);
    rect->width -= width;
    return (CvRect){rect->x + rect->width, rect->y, width, rect->height};
}
