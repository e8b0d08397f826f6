#include "hooks/hook_keys.h"

#include "hooks/events.h"

const char *const cv_hook_types[] = {"command", "builtin", "model", "evaluator", NULL};
static const char *const on_error_names[] = {"warn", "ignore", "block", NULL};

static const CvKey hook_keys[] = {
    {"type", CV_ONE_OF(cv_hook_types), CV_KEY_REQUIRED},
    {"command", &cv_shape_text, CV_KEY_OPTIONAL},
    {"args", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {"name", &cv_shape_text, CV_KEY_OPTIONAL},
    {"env", CV_MAP_OF(&cv_shape_text), CV_KEY_OPTIONAL},
    {"working_dir", &cv_shape_text, CV_KEY_OPTIONAL},
    {"timeout", &cv_shape_count, CV_KEY_OPTIONAL},
    {"on_error", CV_ONE_OF(on_error_names), CV_KEY_OPTIONAL},
    {"strict_output", &cv_shape_boolean, CV_KEY_OPTIONAL},
    /* These keys belong to the two types that covey lacks, which are reported as a whole. */
    {"model", NULL, CV_KEY_OPTIONAL},
    {"prompt", NULL, CV_KEY_OPTIONAL},
    {"system_prompt", NULL, CV_KEY_OPTIONAL},
    {"schema", NULL, CV_KEY_OPTIONAL},
    {"evaluator", NULL, CV_KEY_OPTIONAL},
    {"evaluator_policy", NULL, CV_KEY_OPTIONAL},
    {"routing_policy", NULL, CV_KEY_OPTIONAL},
    {0},
};

static const CvShape hooks_shape = {.kind = CV_SHAPE_ONE_OR_LIST, .item = CV_OBJECT(hook_keys)};

static const CvKey matcher_keys[] = {
    {"matcher", &cv_shape_text, CV_KEY_OPTIONAL},
    {"hooks", &hooks_shape, CV_KEY_REQUIRED},
    {"preempt_yolo", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {0},
};

static const CvShape matchers_shape = {.kind = CV_SHAPE_ONE_OR_LIST,
                                       .item = CV_OBJECT(matcher_keys)};

GArray *cv_hook_set_keys(void)
{
    GArray *keys = g_array_new(TRUE, TRUE, sizeof(CvKey));

    for (const CvHookEvent *event = cv_hook_events; event->name; event++) {
        CvKey key = {event->name, cv_stage_has_tool(event->stage) ? &matchers_shape : &hooks_shape,
                     CV_KEY_OPTIONAL};

        if (event->traits & CV_HOOK_LACKING)
            key.use = event->traits & CV_HOOK_BLOCKS ? CV_KEY_LACKING_GUARD : CV_KEY_LACKING;
        g_array_append_val(keys, key);
    }
    return keys;
}
