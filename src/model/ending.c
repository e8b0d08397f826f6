#include "model/ending.h"

#include "base/text.h"

typedef struct {
    const char *pattern;
    CvStop stop;
    CvFailureKind kind;
    CvFailureCause cause;
    const char *problem;
} Ending;

#define CALL_ENDINGS "^(tool_calls?|tool_use|function_call)$"

/* The first row that matches applies. Z.ai's words are in mozilla-ai/any-llm#1204 on GitHub. */
static const Ending endings[] = {
    {"^(stop|end_turn)$|" CALL_ENDINGS, .stop = CV_STOP_END},
    {"^model_(length|context_window_exceeded)$", CV_STOP_END, CV_FAILURE_OVERFLOW, CV_CAUSE_OTHER,
     "the reply was cut off at the end of the context window"},
    {"^(length|max_(output_)?tokens|continuation)$", .stop = CV_STOP_LENGTH},
    {"^schema_enforcement_failed$", CV_STOP_END, CV_FAILURE_TRANSIENT, CV_CAUSE_BAD_REPLY,
     "the reply did not fit its schema"},
    {"malformed_|unexpected_tool_call", CV_STOP_END, CV_FAILURE_TRANSIENT, CV_CAUSE_BAD_REPLY,
     "the server broke off its reply"},
    {"filter|refusal|sensitive|safety|guardrail|recitation|blocklist|prohibited",
     .stop = CV_STOP_REJECTED},
    {"error|abort|cancel|time_?out|overloaded|insufficient_|pause_turn|(?-i)^OTHER$", CV_STOP_END,
     CV_FAILURE_TRANSIENT, CV_CAUSE_OTHER, "the server broke off its reply"},
};

static Ending find_ending(const char *reason, CvStop otherwise)
{
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (cv_text_matches_any_case(endings[i].pattern, reason))
            return endings[i];
    }
    return (Ending){.stop = otherwise};
}

void cv_ending_apply(CvReply *reply, const char *reason, CvStop otherwise)
{
    if (!reason || !*reason || g_strcmp0(reason, reply->stop_reason) == 0)
        return;

    Ending ending = find_ending(reason, otherwise);

    if (ending.stop > reply->stop)
        cv_reply_set_stop(reply, ending.stop, reason);
    if (ending.problem && reply->failure.kind == CV_FAILURE_NONE) {
        cv_failure_set(&reply->failure, ending.kind, "%s (%s)", ending.problem, reason);
        reply->failure.cause = ending.cause;
    }
}

/* Gateways can lose calls: NousResearch/hermes-agent#75926. A gateway that gets a structured answer
 * through a tool call of its own may pass on that stop reason, so JSON text is accepted. */
void cv_ending_check_calls(CvReply *reply)
{
    if (reply->failure.kind != CV_FAILURE_NONE || reply->calls->len > 0 || !reply->stop_reason ||
        !cv_text_matches_any_case(CALL_ENDINGS, reply->stop_reason))
        return;

    g_autoptr(json_t) value = cv_json_parse(reply->text->str, reply->text->len, NULL);

    if (value)
        return;
    cv_failure_set(&reply->failure, CV_FAILURE_TRANSIENT,
                   "the reply announced a tool call, but none arrived");
    reply->failure.cause = CV_CAUSE_BAD_REPLY;
}
