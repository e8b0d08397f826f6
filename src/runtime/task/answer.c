#include "runtime/task/answer.h"

#include <string.h>

#include "base/json_schema.h"
#include "base/text.h"
#include "config/structured_output.h"
#include "model/think_tags.h"
#include "runtime/task/inbox.h"
#include "runtime/task/progress.h"
#include "runtime/task/written_call.h"

/* A stored reminder is recognised by this prefix. */
#define REMINDER "Your last reply was not taken as your answer: "

enum {
    STRUCTURED_TRIES = 3,
    /* A reminder that leads to more work may be followed by another, up to this limit. */
    MAX_REMINDERS = 20,
};

typedef enum {
    FAULT_NONE,
    FAULT_BLANK,
    FAULT_WRITTEN_CALL,
    FAULT_MISMATCH,
} Fault;

/* Owns its strings. */
typedef struct {
    Fault fault;
    char *text;    /* the answer, if there is no fault */
    char *problem; /* what is wrong with the reply, in words that follow "the reply" */
} Review;

static void review_clear(Review *review)
{
    g_free(review->text);
    g_free(review->problem);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Review, review_clear)

static bool is_structured(const CvTask *task)
{
    return cv_node_get(task->agent->config->node, "structured_output") != NULL;
}

/* Validation sees only the last value of a repeated key, but a reader might take the first. */
static bool repeats_a_key(const char *json)
{
    json_error_t error;
    g_autoptr(json_t) value = json_loads(
        json, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL,
        &error);

    return !value && json_error_code(&error) == json_error_duplicate_key;
}

/* A Markdown fence around the whole answer does not change its meaning, so it is dropped. */
static Review review_json(const CvAgentConfig *agent, const char *text)
{
    g_autofree char *unfenced = cv_unfence(text);
    const char *json = unfenced ? unfenced : text;
    g_autoptr(json_t) schema = cv_answer_schema(agent);
    g_autoptr(json_t) value = cv_json_parse(json, strlen(json), NULL);
    g_autoptr(GError) error = NULL;

    if (!value)
        return (Review){FAULT_MISMATCH, .problem = g_strdup("is not one JSON value")};
    if (repeats_a_key(json))
        return (Review){FAULT_MISMATCH, .problem = g_strdup("has a key twice in one object")};
    if (cv_json_schema_check(schema, value, &error))
        return (Review){.text = g_strstrip(g_strdup(json))};
    return (Review){FAULT_MISMATCH,
                    .problem = g_strconcat("does not fit the schema: ", error->message, NULL)};
}

/* A reply may hold nothing but spaces from outside ASCII, some of them with no width, or a
 * token of the chat template that should have ended it. */
static bool is_blank(const char *text)
{
    if (g_regex_match_simple("^\\s*+((<\\|\\w+\\|>|</s>|<end_of_turn>)\\s*+){1,9}$", text,
                             G_REGEX_RAW, 0))
        return true;
    for (; *text; text = g_utf8_next_char(text)) {
        if (g_unichar_isgraph(g_utf8_get_char(text)))
            return false;
    }
    return true;
}

static Review review_text(const CvTask *task, const char *text)
{
    const CvAgent *agent = task->agent;

    if (is_blank(text))
        return (Review){FAULT_BLANK, .problem = g_strdup("is blank, or only reasoning")};

    Review review =
        is_structured(task) ? review_json(agent->config, text) : (Review){.text = g_strdup(text)};

    if (is_structured(task) && review.fault == FAULT_NONE)
        return review;
    if (!cv_is_written_call(text, agent->kind == CV_AGENT_HARNESS ? NULL : agent->toolbox))
        return review;
    review_clear(&review);
    return (Review){FAULT_WRITTEN_CALL,
                    .problem = g_strdup("is a tool call written as text, which ran nothing")};
}

/* A tag inside a JSON value is part of that value. */
static Review review_reply(const CvTask *task, const CvMessage *reply)
{
    const char *text = reply ? reply->text : "";
    const char *rest = cv_think_tags_skip_unopened(text);
    g_autoptr(json_t) value = rest != text ? cv_json_parse(text, strlen(text), NULL) : NULL;

    return review_text(task, value ? text : rest);
}

static void set_message(CvMessage **place, CvMessage *message)
{
    g_autoptr(CvMessage) old = *place;

    *place = message ? cv_message_ref(message) : NULL;
}

void cv_answer_recall(CvTask *task, CvMessage *reply)
{
    task->answer.is_owed = true;
    set_message(&task->answer.reply, reply);
}

static void note_prompt(CvTask *task, const CvMessage *message)
{
    CvAnswerState *state = &task->answer;

    if (message->role == CV_ROLE_NOTICE) {
        g_auto(Review) review = review_reply(task, state->reply);

        if (review.fault == FAULT_NONE)
            set_message(&state->earlier, state->reply);
        state->is_reminded = false;
    } else if (message->is_implicit && g_str_has_prefix(message->text, REMINDER)) {
        state->is_reminded = true;
        state->rejections++;
    } else {
        set_message(&state->earlier, NULL);
        state->is_reminded = false;
        state->rejections = 0;
    }
    set_message(&state->reply, NULL);
}

static void note_message(CvTask *task, CvMessage *message)
{
    task->answer.is_owed = true;
    if (message->role != CV_ROLE_ASSISTANT)
        note_prompt(task, message);
    else if (message->call_count > 0 || !*message->text)
        set_message(&task->answer.reply, NULL);
    else if (!cv_text_is_blank(message->text))
        set_message(&task->answer.reply, message);
}

static void note_result(CvAnswerState *state, const CvEvent *record)
{
    if (strcmp(record->tool.call->name, CV_ANSWER_TOOL) == 0) {
        state->rejections += record->tool.result->is_error;
    } else if (!record->tool.result->is_error) {
        state->has_worked = true;
        state->is_reminded = false;
    }
}

void cv_answer_note_record(CvTask *task, const CvEvent *record)
{
    if (record->type == CV_EVENT_MESSAGE)
        note_message(task, record->message);
    else if (record->type == CV_EVENT_TOOL_CALL) /* a harness's remark comes apart from its call */
        set_message(&task->answer.reply, NULL);
    else if (record->type == CV_EVENT_TOOL_RESULT && record->tool.result)
        note_result(&task->answer, record);
    else if (cv_event_kinds[record->type].payload == CV_PAYLOAD_RESULT &&
             record->result->status == CV_STATUS_COMPLETED)
        cv_answer_state_clear(&task->answer); /* a task that ended early may be revived */
}

bool cv_answer_is_due(const CvTask *task)
{
    if (task->tree->upstream && task->tree->upstream->has_open_children)
        return false;
    return task->lifecycle.live_children == 0 && task->reports.unreported.length == 0 &&
           !cv_task_has_messages(task);
}

static void append_format(GString *out, const CvAgentConfig *agent)
{
    g_autoptr(json_t) schema = cv_answer_schema(agent);

    g_string_append(out, "Your final answer must be one JSON value that fits this JSON Schema, "
                         "with no other text around it: ");
    cv_json_append(out, schema);
}

void cv_answer_instruct(GString *instruction, const CvAgentConfig *agent)
{
    const CvNode *output = cv_node_get(agent->node, "structured_output");
    g_autoptr(GString) format = g_string_new(NULL);

    if (!output)
        return;
    append_format(format, agent);
    cv_text_append_paragraph(instruction, format->str);
    cv_text_append_paragraph(instruction, cv_node_get_text(output, "description"));
}

static char *word_reminder(const CvTask *task, const Review *review)
{
    GString *text = g_string_new(REMINDER);

    g_string_append_printf(text, "it %s. ", review->problem);
    if (review->fault == FAULT_WRITTEN_CALL)
        g_string_append(text, "To use a tool, make a real tool call. To quote a call, put it in a "
                              "code block and say after it what it shows. ");
    if (cv_answers_by_tool(task->agent->config))
        g_string_append(text, "Give your final answer by calling " CV_ANSWER_TOOL ".");
    else if (is_structured(task))
        append_format(text, task->agent->config);
    else
        g_string_append(text, "Go on with the task, or if it is done, write your final answer in "
                              "full, even if you have said it before.");
    return g_string_free(text, FALSE);
}

bool cv_answer_is_out_of_tries(const CvTask *task)
{
    return is_structured(task) && task->answer.rejections >= STRUCTURED_TRIES;
}

static bool may_remind(const CvTask *task, Fault fault)
{
    const CvAnswerState *state = &task->answer;

    /* A task that will be woken need not answer yet, but a call that it wrote as text would be
     * lost. */
    if (!cv_answer_is_due(task))
        return fault == FAULT_WRITTEN_CALL && !state->is_reminded && !is_structured(task);
    if (is_structured(task))
        return state->rejections + 1 < STRUCTURED_TRIES;
    return !state->is_reminded && state->rejections < MAX_REMINDERS;
}

CvMessage *cv_answer_make_reminder(CvTask *task)
{
    g_auto(Review) review = review_reply(task, task->answer.reply);

    if (review.fault == FAULT_NONE || !may_remind(task, review.fault))
        return NULL;

    g_autofree char *remark = g_strconcat("asking again: the reply ", review.problem, NULL);
    CvMessage *reminder = cv_message_new(CV_ROLE_USER, word_reminder(task, &review));

    reminder->is_implicit = true;
    cv_task_tell_user(task, remark);
    return reminder;
}

bool cv_answer_check(const CvTask *task, GError **error)
{
    g_auto(Review) review = review_reply(task, task->answer.reply);

    if (review.fault == FAULT_NONE || (task->answer.has_worked && !is_structured(task)))
        return true;
    if (cv_answers_by_tool(task->agent->config))
        g_set_error(error, CV_ERROR, CV_ERROR_MODEL,
                    "the model did not give its answer by calling " CV_ANSWER_TOOL
                    " with arguments that fit the schema");
    else
        g_set_error(error, CV_ERROR, CV_ERROR_MODEL,
                    "the model gave no answer%s, though it was asked again: its last reply "
                    "%s",
                    is_structured(task) ? " that fits structured_output" : "", review.problem);
    return false;
}

void cv_answer_settle(CvTask *task)
{
    g_autoptr(GError) error = NULL;

    if (!task->answer.is_owed || task->lifecycle.is_interrupted || !cv_answer_is_due(task))
        return;
    if (!cv_answer_check(task, &error)) {
        cv_task_fail(task, error);
        return;
    }

    g_auto(Review) review = review_reply(task, task->answer.reply);

    if (review.fault == FAULT_NONE || cv_result_lacks_answer(task->result))
        return;

    g_autofree char *note =
        g_strconcat(CV_NOTE_NO_ANSWER ", so its work may be unfinished, and any output is from an "
                                      "earlier turn; its last reply ",
                    review.problem, NULL);

    cv_task_note_remark(task, note);
}

char *cv_answer_text(const CvTask *task)
{
    g_auto(Review) last = review_reply(task, task->answer.reply);

    if (last.text)
        return g_steal_pointer(&last.text);

    g_auto(Review) earlier = review_reply(task, task->answer.earlier);

    return earlier.text ? g_steal_pointer(&earlier.text) : g_strdup("");
}

json_t *cv_answer_state_encode(const CvAnswerState *state)
{
    return json_pack("{sb sb si}", "has_worked", state->has_worked, "is_reminded",
                     state->is_reminded, "rejections", state->rejections);
}

void cv_answer_state_decode(CvAnswerState *state, const json_t *fields)
{
    state->has_worked = json_is_true(json_object_get(fields, "has_worked"));
    state->is_reminded = json_is_true(json_object_get(fields, "is_reminded"));
    state->rejections = (int)MIN(cv_json_get_count(fields, "rejections"), MAX_REMINDERS);
}

void cv_answer_state_clear(CvAnswerState *state)
{
    set_message(&state->reply, NULL);
    set_message(&state->earlier, NULL);
    *state = (CvAnswerState){0};
}
