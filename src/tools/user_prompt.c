/* Lets a model put a question to the person who runs the session. */
#include "tools/builtin.h"
#include "tools/invocation.h"

static void on_answer(const json_t *answer, const GError *error, void *invocation)
{
    const char *refusal = error ? "cancel" : "decline";
    g_autoptr(json_t) result =
        json_pack("{ss sO*}", "action", answer ? "accept" : refusal, "content", answer);

    cv_invocation_finish(invocation, cv_json_dump(result), !answer);
}

static void start(CvInvocation *invocation)
{
    const CvToolContext *context = invocation->context;

    invocation->running =
        context->ask_user(invocation, invocation->arguments, on_answer, invocation);
    if (!invocation->running)
        cv_invocation_fail(invocation,
                           "There is nobody to ask: the session is non-interactive. Do not ask "
                           "again. Go on with your best judgement, and say in your answer what you "
                           "assumed or what you still need to know.");
}

static const CvParameter parameters[] = {
    {"message", CV_PARAMETER_TEXT, true, .description = "The question."},
    {"title", CV_PARAMETER_TEXT, .description = "A short heading for it."},
    {"schema", CV_PARAMETER_OBJECT,
     .description = "A JSON Schema for the answer, such as a string with an enum of options."},
    {0},
};

static const CvTool user_prompt = {
    .name = "user_prompt",
    .description = "Ask the user something that only they can decide, and wait. The result has an "
                   "action (accept, decline or cancel) and, if accepted, the answer as content.",
    .parameters = parameters,
    .access = CV_ACCESS_READ,
    .is_ordered = true,
    .start = start,
};

const CvToolsetType cv_toolset_user_prompt = {
    .name = "user_prompt",
    .options = &cv_toolset_shape,
    .tools = (const CvTool *const[]){&user_prompt, NULL},
};
