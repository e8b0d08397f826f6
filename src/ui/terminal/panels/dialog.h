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

    /* As it was last drawn. */
    CvPage *body;
    int top;
    CvRect body_area;
    CvRect choice_area;
    int first_choice_line;
} CvDialog;

/* What a stroke comes to, if it is not the value of a choice. */
enum {
    CV_DIALOG_UNDECIDED = -1, /* the dialog took it, and stays open */
    CV_DIALOG_DISMISSED = -2,
    CV_DIALOG_SUBMITTED = -3, /* the field's text */
    CV_DIALOG_IGNORED = -4,   /* the dialog has no use for it */
};

/* Returns an owned dialog. `subject` is borrowed as long as that. */
CvDialog *cv_dialog_new(const char *title, CvInk ink, CvBodyFn lay_out_body, const void *subject);

/* `value` is not negative. `letter` picks it as its number does, or is 0. */
void cv_dialog_add_choice(CvDialog *dialog, int value, char letter, const char *label);

/* The height of a box that holds all of it. */
int cv_dialog_measure(CvDialog *dialog, int width);

void cv_dialog_draw(CvDialog *dialog, CvCanvas *canvas, CvRect box, bool has_focus);

/* Returns the value of the choice that was picked, or one of the CV_DIALOG_ values. Choices cannot
 * be picked before they have been drawn. */
int cv_dialog_apply(CvDialog *dialog, const CvInputEvent *stroke);

void cv_dialog_free(CvDialog *dialog);
