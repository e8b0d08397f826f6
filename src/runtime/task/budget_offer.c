#include "runtime/task/budget_offer.h"

#include "runtime/task/overview.h"
#include "runtime/task/progress.h"
#include "runtime/task/questions.h"

static void raise_budget(CvTree *tree, CvBudget *budget)
{
    CvLimits raised = cv_budget_doubled(budget);
    json_t *setting = json_object();

    if (raised.cost > budget->limits.cost)
        json_object_set_new(setting, "max_cost", json_real(raised.cost));
    if (raised.tokens > budget->limits.tokens)
        json_object_set_new(setting, "max_tokens", json_integer((json_int_t)raised.tokens));
    budget->limits = raised;
    budget->is_announced = false;
    cv_task_note_details(tree->root, CV_EVENT_SETTING, setting);
    cv_overview_refresh(tree);
}

static void on_answer(const json_t *answer, const GError *error, void *user)
{
    CvTree *tree = user;
    CvBudgetOffer *offer = &tree->all_budgets.offer;
    CvBudget *budget = tree->root->account.own;

    offer->question = NULL;
    if (json_is_true(answer))
        raise_budget(tree, budget);
    else
        offer->is_declined = !error;
    offer->on_closed(budget);
}

bool cv_budget_offer_open(CvTree *tree, CvCallback on_closed)
{
    CvBudgetOffer *offer = &tree->all_budgets.offer;
    const CvBudget *budget = tree->root->account.own;

    if (offer->question)
        return true;
    if (offer->is_declined || tree->asking == CV_ASKING_NOBODY || cv_budget_is_out_of_time(budget))
        return false;

    json_t *details = cv_budget_describe_raise(budget);

    cv_json_set_text(details, "kind", "budget");
    offer->on_closed = on_closed;
    offer->question =
        cv_question_ask(tree->root, details, (CvQuestionHandler){.done = on_answer}, tree);
    return true;
}

void cv_budget_offer_withdraw(CvBudgetOffer *offer)
{
    cv_op_cancel(offer->question);
}
