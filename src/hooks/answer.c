#include "hooks/answer.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

/* An answer that follows other output, such as that of a shell's start-up file. */
static const char late_answer[] =
    "\\n\\{\\s*\"(continue|decision|reason|hook_specific_output|hookSpecificOutput)\"";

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

/* An agent's hooks also apply to the tasks below it, but can approve only its own calls. */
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
    if (decision &&
        (g_ascii_strcasecmp(decision, "block") == 0 || g_ascii_strcasecmp(decision, "deny") == 0))
        cv_outcome_refuse(outcome, hook, text(answer, "reason"));
}

/* Ignoring a malformed rewrite would let through what the hook meant to change. */
static bool check_rewrites(const json_t *answer, const json_t *specific, GError **error)
{
    static const char *const names[] = {"permission_decision", "updated_input",
                                        "updated_tool_response"};
    const json_t *patch = member(specific, "updated_input");
    const json_t *response = member(specific, "updated_tool_response");

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (member(answer, names[i]) && !member(specific, names[i]))
            return cv_fail(error, "its %s belongs inside hook_specific_output", names[i]);
    }
    if (patch && !json_is_null(patch) && !json_is_object(patch))
        return cv_fail(error, "its updated_input is not an object");
    if (response && !json_is_null(response) && !json_is_string(response))
        return cv_fail(error, "its updated_tool_response is not a string");
    return true;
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
        cv_text_assign(&outcome->response, response);
    }
    /* The hook may have meant to remove something, so going on would be less safe. */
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
    return check_rewrites(answer, specific, error) &&
           read_permission(hook, specific, input, outcome, error);
}

bool cv_hook_read_answer(const CvHook *hook, const char *output, const json_t *input,
                         CvHookOutcome *outcome, GError **error)
{
    const char *start = output + strspn(output, " \t\r\n");

    if (*start == '{') {
        g_autoptr(json_t) answer = cv_json_parse(start, strlen(start), error);

        return answer && read_object(hook, answer, input, outcome, error);
    }
    if (*start && cv_node_boolean(cv_node_get(hook->node, "strict_output"),
                                  hook->event->traits & CV_HOOK_REWRITES))
        return cv_fail(error, "it printed something other than a JSON object");
    if (hook->event->traits & CV_HOOK_BLOCKS &&
        g_regex_match_simple(late_answer, start, G_REGEX_RAW, 0))
        return cv_fail(error, "it printed other text before its answer");
    if (hook->event->traits & CV_HOOK_INFORMS)
        cv_outcome_add_context(outcome, start);
    return true;
}
