/* Asks the user whether to raise the session's budget of cost or tokens, once that is spent. */
#pragma once

#include "runtime/task/task.h"

/* Opens the question about the session's budget if necessary, and returns whether it is open.
 * `on_closed` is given the budget when the question has been answered or withdrawn. */
bool cv_budget_offer_open(CvTree *tree, CvCallback on_closed);

/* Withdraws the question, once nothing waits for the answer. */
void cv_budget_offer_withdraw(CvBudgetOffer *offer);
