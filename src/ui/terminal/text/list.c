#include "ui/terminal/text/list.h"

static int capacity(const CvList *list)
{
    return MAX(list->area.height / MAX(list->item_height, 1), 1);
}

static void select_item(CvList *list, int index)
{
    list->selected = CLAMP(index, 0, MAX(list->count - 1, 0));
}

int cv_list_place(CvList *list, CvRect area, int count, int item_height)
{
    list->area = area;
    list->count = count;
    list->item_height = item_height;
    select_item(list, list->selected);

    int shown = MIN(capacity(list), count);

    list->top = CLAMP(list->top, list->selected - MAX(shown - 1, 0), list->selected);
    list->top = CLAMP(list->top, 0, count - shown);
    return shown;
}

bool cv_list_apply(CvList *list, const CvInputEvent *input)
{
    int rows = cv_input_event_rows(input, capacity(list));

    if (input->code != CV_INPUT_EVENT_CLICK) {
        select_item(list, list->selected + rows);
        return rows != 0;
    }

    int clicked = list->top + (input->y - list->area.y) / MAX(list->item_height, 1);

    if (!cv_rect_contains(list->area, input->x, input->y) || clicked >= list->count)
        return false;
    list->selected = clicked;
    return true;
}
