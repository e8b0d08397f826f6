/* The exact figures of an agent or a task, as the Inspector gives them. */
#pragma once

#include "ui/terminal/model/view_model.h"
#include "ui/terminal/text/page.h"

void cv_facts_of_agent(CvPage *page, const CvViewModel *view_model, const CvAgentCard *agent);

/* `task` is not the root, which is inspected as its agent. */
void cv_facts_of_task(CvPage *page, const CvTaskCard *task);
