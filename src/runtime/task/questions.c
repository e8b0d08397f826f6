#include "runtime/task/questions.h"

#include "runtime/task/progress.h"

typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvTask *task;
    int64_t number;
    CvQuestionHandler handler;
    void *user;
    CvSoon closing;
    json_t *answer;
    bool is_cancelled;
} Question;

void cv_question_record_closing(CvTask *task, int64_t number)
{
    cv_task_note_details(task, CV_EVENT_QUESTION_CLOSED,
                         json_pack("{sI}", "question", (json_int_t)number));
}

static void finish(void *user)
{
    g_autofree Question *question = user;
    g_autoptr(json_t) answer = question->answer;
    g_autoptr(GError) error = question->is_cancelled ? cv_error_new_cancelled() : NULL;

    g_queue_remove(&question->task->tree->questions.open, question);
    cv_question_record_closing(question->task, question->number);
    question->handler.done(error ? NULL : answer, error, question->user);
}

static void cancel(CvOp *op)
{
    Question *question = (Question *)op;

    question->is_cancelled = true;
    cv_soon_schedule(&question->closing);
}

CvOp *cv_question_ask(CvTask *task, json_t *details, CvQuestionHandler handler, void *user)
{
    CvQuestions *questions = &task->tree->questions;
    Question *question = g_new(Question, 1);

    *question = (Question){.op.cancel = cancel,
                           .task = task,
                           .number = ++questions->asked,
                           .handler = handler,
                           .user = user};
    cv_soon_init(&question->closing, task->loop, finish, question);
    g_queue_push_tail(&questions->open, question);
    json_object_set_new(details, "question", json_integer(question->number));
    cv_task_note_activity(task, "waiting for the user");
    cv_task_note_details(task, CV_EVENT_QUESTION, details);
    return &question->op;
}

/* Only the first answer counts. */
static void settle(Question *question, json_t *answer)
{
    if (!question->closing.scheduled)
        question->answer = json_incref(answer);
    cv_soon_schedule(&question->closing);
}

void cv_questions_answer(CvQuestions *questions, int64_t number, json_t *answer)
{
    for (const GList *link = questions->open.head; link; link = link->next) {
        if (((Question *)link->data)->number == number)
            settle(link->data, answer);
    }
}

void cv_questions_decline_all(CvQuestions *questions)
{
    for (const GList *link = questions->open.head; link; link = link->next)
        settle(link->data, NULL);
}

void cv_questions_review(CvQuestions *questions)
{
    g_autoptr(json_t) once = json_string("once");

    for (const GList *link = questions->open.head; link; link = link->next) {
        Question *question = link->data;

        if (question->handler.is_moot && question->handler.is_moot(question->user))
            settle(question, once);
    }
}

CvOp *cv_questions_ask_for_tool(const CvInvocation *invocation, const json_t *question,
                                CvAnswerFn done, void *user)
{
    if (!cv_task_may_ask(invocation->caller))
        return NULL;

    g_autofree char *text = cv_json_dump(question);
    g_autofree char *scrubbed = cv_task_scrub(invocation->caller, text);
    json_t *details = cv_json_object_or_empty(scrubbed);

    cv_json_set_text(details, "kind", "input");
    return cv_question_ask(invocation->caller, details, (CvQuestionHandler){.done = done}, user);
}
