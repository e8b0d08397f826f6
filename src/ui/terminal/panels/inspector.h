/* The Agent Inspector: the exact figures of an agent or a task, and its live transcript. */
#pragma once

#include "ui/terminal/model/view_model.h"
#include "ui/terminal/panels/log_view.h"
#include "ui/terminal/tty/input_decoder.h"

/* The Inspector is open on an agent or on a task, and closed if both are NULL. */
typedef struct {
    CvAgentCard *agent;
    CvTaskCard *task;
    CvLogView transcript;
    int facts_top;
    int facts_height;
} CvInspector;

bool cv_inspector_is_open(const CvInspector *inspector);

/* Passing NULL for both closes the Inspector. */
void cv_inspector_show(CvInspector *inspector, CvAgentCard *agent, CvTaskCard *task);

/* Returns the task whose transcript is shown (for an agent, its latest), or NULL. */
CvTaskCard *cv_inspector_conversation(const CvInspector *inspector);

/* Turns to the next or the previous agent, or task in the tree: `step` is 1 or -1. This and the
 * functions below are only for an Inspector that is open. */
void cv_inspector_step(CvInspector *inspector, CvViewModel *view_model, int step);

void cv_inspector_draw_facts(CvInspector *inspector, const CvViewModel *view_model,
                             CvCanvas *canvas, CvRect box, bool has_focus);
void cv_inspector_scroll_facts(CvInspector *inspector, const CvInputEvent *input);
