#include "hooks/answer.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

/* Hooks that were written for Claude Code spell the same names in camel case. */
static json_t *member(const json_t *object, const char *name)
{
    g_autoptr(GString) camel = g_string_new(NULL);
    json_t *value = json_object_get(object, name);

    for (const char *at = name; *at; at++)
        g_string_append_c(camel, *at == '_' ? g_ascii_toupper(*++at) : *at);
    return value ? value : json_object_get(object, camel->str);
}

static const char *text(const json_t *object, const char *name)
{
    const char *value = json_string_value(member(object, name));

    return cv_text_is_blank(value) ? NULL : value;
}

/* An agent's hooks bind the tasks below it, but approve only its own calls. */
static bool read_permission(const CvHook *hook, const json_t *specific, const json_t *input,
                            CvHookOutcome *outcome, GError **error)
{
    const char *decision = text(specific, "permission_decision");

    if (!decision)
        return true;
    if (g_ascii_strcasecmp(decision, "deny") == 0)
        cv_outcome_refuse(outcome, hook, text(specific, "permission_decision_reason"));
    else if (g_ascii_strcasecmp(decision, "ask") == 0)
        outcome->asks = true;
    else if (g_ascii_strcasecmp(decision, "allow") != 0)
        return cv_fail(error, "its permission_decision is not allow, deny or ask");
    else if (hook->event->traits & CV_HOOK_ALLOWS)
        outcome->allows |= cv_json_text_is(input, "agent_name", hook->agent);
    return true;
}

static void read_block(const CvHook *hook, const json_t *answer, CvHookOutcome *outcome)
{
    const char *decision = text(answer, "decision");

    if (json_is_false(member(answer, "continue")))
        cv_outcome_refuse(outcome, hook, text(answer, "stop_reason"));
    if (decision && g_ascii_strcasecmp(decision, "block") == 0)
        cv_outcome_refuse(outcome, hook, text(answer, "reason"));
}

static void read_rewrites(const CvHook *hook, const json_t *specific, const json_t *input,
                          CvHookOutcome *outcome)
{
    json_t *patch = member(specific, "updated_input");
    json_t *arguments = json_object_get(input, "tool_input");
    const char *response = json_string_value(member(specific, "updated_tool_response"));

    if (json_is_object(patch) && arguments) {
        g_autoptr(json_t) patched = json_copy(arguments);

        json_object_update(patched, patch);
        if (!json_equal(patched, arguments)) {
            json_decref(outcome->input);
            outcome->input = g_steal_pointer(&patched);
        }
    }
    if (response) {
        g_free(outcome->response);
        outcome->response = g_strdup(response);
    }
    /* It may have meant to take something out, so going on without it would be less safe. */
    if (json_is_array(member(specific, "updated_messages")))
        cv_outcome_refuse(outcome, hook, "covey cannot apply its updated_messages");
}

static bool read_object(const CvHook *hook, const json_t *answer, const json_t *input,
                        CvHookOutcome *outcome, GError **error)
{
    const json_t *specific = member(answer, "hook_specific_output");
    const char *message = text(answer, "system_message");

    if (message)
        cv_outcome_add_remark(outcome, g_strdup(message));
    if (hook->event->traits & CV_HOOK_INFORMS)
        cv_outcome_add_context(outcome, text(specific, "additional_context"));
    if (!(hook->event->traits & CV_HOOK_BLOCKS))
        return true;
    if (!outcome->summary)
        outcome->summary = g_strdup(text(specific, "summary"));
    read_block(hook, answer, outcome);
    read_rewrites(hook, specific, input, outcome);
    return read_permission(hook, specific, input, outcome, error);
}

bool cv_hook_read_answer(const CvHook *hook, const char *output, const json_t *input,
                         CvHookOutcome *outcome, GError **error)
{
    const char *start = output + strspn(output, " \t\r\n");

    if (*start == '{') {
        g_autoptr(json_t) answer = cv_json_parse(start, strlen(start), error);

        return answer && read_object(hook, answer, input, outcome, error);
    }
    if (*start && cv_node_boolean(cv_node_get(hook->node, "strict_output"), false))
        return cv_fail(error, "it printed something other than a JSON object");
    if (hook->event->traits & CV_HOOK_INFORMS)
        cv_outcome_add_context(outcome, start);
    return true;
}
