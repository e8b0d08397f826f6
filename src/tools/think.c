/* A place for a model to reason between actions. */
#include "tools/builtin.h"
#include "tools/invocation.h"

/* The thought is already in the history as the call; repeating it would only cost tokens. */
static void start(CvInvocation *invocation)
{
    cv_invocation_finish(invocation, g_strdup("Thought noted."), false);
}

static const CvParameter parameters[] = {
    {"thought", CV_PARAMETER_TEXT, true, .description = "Your reasoning."},
    {0},
};

static const CvTool think = {
    .name = "think",
    .description = "Think something through before you act: plan steps, weigh options or check a "
                   "result. It fetches nothing and changes nothing.",
    .parameters = parameters,
    .access = CV_ACCESS_READ,
    .start = start,
};

const CvToolsetType cv_toolset_think = {
    .name = "think",
    .options = &cv_toolset_shape,
    .tools = (const CvTool *const[]){&think, NULL},
};
