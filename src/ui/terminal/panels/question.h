/* The dialog for a question: a call to approve, a budget to raise or a form to fill in. */
#pragma once

#include "ui/terminal/model/view_model.h"
#include "ui/terminal/panels/dialog.h"

typedef struct CvQuestionView CvQuestionView;

struct CvQuestionView {
    int64_t number;
    json_t *details;
    char *asker;
    CvDialog *dialog; /* a form has a new one for each field */

    /* `decision` is the value of a choice, or CV_DIALOG_SUBMITTED. Returns the owned answer, or
     * NULL while there is more to ask. */
    json_t *(*decide)(CvQuestionView *view, int decision);

    json_t *filled; /* of a form: the fields so far */
    size_t field;   /* of a form: the index of the one that is being asked */
};

/* Returns an owned view, which may outlive `question`. */
CvQuestionView *cv_question_view_new(const CvOpenQuestion *question);
void cv_question_view_free(CvQuestionView *view);

/* For cv_question_view_new: each sets `dialog` and `decide`. */
void cv_approval_dialog_open(CvQuestionView *view);
void cv_budget_dialog_open(CvQuestionView *view);
void cv_form_open(CvQuestionView *view);
