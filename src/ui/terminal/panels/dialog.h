/* A box with a body that scrolls and, below that, numbered choices or a text field. */
#pragma once

#include "ui/terminal/text/editor.h"

/* Fills an empty page. `subject` is the one that the dialog was made with. */
typedef void (*CvBodyFn)(CvPage *page, const void *subject);

typedef struct {
    char *title;
    CvInk ink;
    CvBodyFn lay_out_body;
    const void *subject;
    bool is_live;              /* the body may differ from one frame to the next */
    bool needs_choice_in_view; /* picking one that is partly off the screen only moves to it */
    CvEditor *field;           /* owned, or NULL */
    char *problem;             /* owned: what is wrong with the field's text, or NULL */
    GArray *choices;
    int selected;

    /* These record how the dialog was last drawn. */
    CvPage *body;
    int top;
    CvRect body_area;
    CvRect choice_area;
    int first_choice_line;
} CvDialog;

/* The results of an input event, other than the value of a choice. */
enum {
    CV_DIALOG_UNDECIDED = -1, /* the dialog consumed the input and stays open */
    CV_DIALOG_DISMISSED = -2,
    CV_DIALOG_SUBMITTED = -3, /* the field's text */
    CV_DIALOG_IGNORED = -4,   /* the dialog has no use for the input */
};

/* Returns an owned dialog. `subject` must outlive it. */
CvDialog *cv_dialog_new(const char *title, CvInk ink, CvBodyFn lay_out_body, const void *subject);

/* `value` is not negative. `letter` is a shortcut for the choice, or 0 for none. */
void cv_dialog_add_choice(CvDialog *dialog, int value, char letter, const char *label);

/* Returns the height of a box that holds the whole dialog. */
int cv_dialog_measure(CvDialog *dialog, int width);

void cv_dialog_draw(CvDialog *dialog, CvCanvas *canvas, CvRect box, bool has_focus);

/* Returns the value of the choice that was picked, or one of the CV_DIALOG_ values. Choices cannot
 * be picked before they have been drawn. */
int cv_dialog_apply(CvDialog *dialog, const CvInputEvent *input);

void cv_dialog_free(CvDialog *dialog);
