/* Passes a worker's question to the user. A permanent grant is made here, and reaches the worker as
 * a change of the session's rules. */
#include "remote/session/rpc.h"
#include "runtime/task/grants.h"
#include "runtime/task/questions.h"

typedef struct {
    CvRpc rpc;      /* first, so the handle converts back */
    int64_t number; /* the worker's */
    bool is_approval;
    json_t *always; /* the rules that the answer "always" grants */
    CvOp *asking;
} Question;

/* Returns whether the answer makes a permanent grant. */
static bool grant(const Question *question, const json_t *answer)
{
    CvSessionAttempt *attempt = question->rpc.attempt;
    const char *choice = question->is_approval ? json_string_value(answer) : NULL;

    if (g_strcmp0(choice, "always") == 0)
        cv_tree_grant(attempt->task->tree, question->always);
    else if (g_strcmp0(choice, "everything") == 0)
        cv_tree_set_safety(attempt->task->tree, CV_SAFETY_AUTONOMOUS);
    else
        return false;
    cv_session_attempt_send_rules(attempt);
    return true;
}

/* The worker is told "once", or it would add to rules that are only a copy of the session's. */
static void on_answer(const json_t *answer, const GError *error G_GNUC_UNUSED, void *user)
{
    g_autofree Question *question = user;
    json_t *passed_on = grant(question, answer) ? json_string("once") : json_deep_copy(answer);

    cv_rpc_end(&question->rpc, json_pack("{so*}", "answer", passed_on));
    json_decref(question->always);
}

static void cancel(CvRpc *rpc)
{
    CvOp *asking = ((Question *)rpc)->asking;

    asking->cancel(asking);
}

static bool is_sound(const json_t *details)
{
    if (cv_json_text_is(details, "kind", "input"))
        return cv_json_get_text(details, "message") != NULL;
    return cv_json_text_is(details, "kind", "approval") && cv_json_get_text(details, "tool") &&
           json_is_object(json_object_get(details, "arguments")) &&
           cv_json_is_texts(json_object_get(details, "always"));
}

void cv_rpc_start_question(CvSessionAttempt *attempt, json_t *request)
{
    json_t *details = json_object_get(request, "details");
    Question *question = g_new(Question, 1);

    *question = (Question){.rpc.cancel = cancel,
                           .number = cv_json_get_integer(details, "question", 0),
                           .is_approval = cv_json_text_is(details, "kind", "approval"),
                           .always = json_deep_copy(json_object_get(details, "always"))};
    cv_rpc_begin(&question->rpc, attempt, request);
    if (!is_sound(details) || !cv_task_may_ask(attempt->task) || cv_task_is_ending(attempt->task)) {
        on_answer(NULL, NULL, question);
        return;
    }
    question->asking = cv_question_ask(attempt->task, json_deep_copy(details),
                                       (CvQuestionHandler){.done = on_answer}, question);
    cv_rpc_hold(&question->rpc);
}

void cv_rpcs_close_question(const CvSessionAttempt *attempt, int64_t number)
{
    for (const GList *link = attempt->rpcs.head; link; link = link->next) {
        CvRpc *rpc = link->data;

        if (rpc->cancel == cancel && ((Question *)rpc)->number == number)
            cancel(rpc);
    }
}
