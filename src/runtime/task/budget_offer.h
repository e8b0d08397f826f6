/* Asks the user whether to raise the session's budget of cost or tokens, once that is spent. */
#pragma once

#include "runtime/task/task.h"

/* For the session's budget. Opens the question unless it is open, and returns whether it now is.
 * `on_closed` is given the budget when the question has been answered or withdrawn. */
bool cv_budget_offer_open(CvTree *tree, CvCallback on_closed);

/* Nothing waits for the answer any more. */
void cv_budget_offer_withdraw(CvBudgetOffer *offer);
