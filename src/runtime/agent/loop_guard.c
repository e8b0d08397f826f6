#include "runtime/agent/loop_guard.h"

#include <string.h>

#include "base/json_compare.h"

enum {
    /* How many times longer a cycle may go on if it waits for something outside covey. */
    PATIENCE = 10
};

typedef enum {
    CALL_WORK,
    CALL_POLL,       /* list, view or wait */
    CALL_SLEEP,      /* a command that only sleeps */
    CALL_LATER_WORK, /* a command that sleeps, and does something besides */
} CallKind;

/* The calls of one reply that count. */
typedef struct {
    uint64_t digest;
    const char *tool; /* of the first, borrowed from the reply; NULL if none counts */
    bool sleeps;
    bool only_sleeps;
} Step;

static bool command_matches(const char *pattern, const char *command)
{
    return g_regex_match_simple(pattern, command, G_REGEX_RAW, 0);
}

static CallKind classify(const CvTask *task, const CvToolCall *call, const json_t *arguments)
{
    const CvTool *tool = cv_toolbox_find(task->agent->toolbox, call->name);
    const char *command =
        cv_json_get_text(arguments, json_object_get(arguments, "cmd") ? "cmd" : "command");

    if (tool && tool->is_polling)
        return CALL_POLL;
    if (!command || !strstr(command, "sleep") ||
        !command_matches("(^|[;&|\\n])[ \\t]*sleep +[\\d.]", command))
        return CALL_WORK;
    return command_matches("^\\s*sleep +[\\d.]+[smh]?\\s*$", command) ? CALL_SLEEP
                                                                      : CALL_LATER_WORK;
}

static bool awaits_tasks(const CvTask *task)
{
    return task->lifecycle.live_children > 0 ||
           (task->tree->upstream && task->tree->upstream->has_open_children);
}

/* All failures count as equal, because their messages hold times and process IDs. */
static json_t *describe_result(const CvMessage *result)
{
    json_t *parts = json_pack("[o]", result->is_error ? json_null() : cv_json_text(result->text));

    for (guint i = 0; result->images && i < result->images->len; i++) {
        const char *image = g_array_index(result->images, CvImage, i).base64;

        json_array_append_new(parts, json_integer(g_str_hash(image)));
    }
    return parts;
}

/* Takes either the polls or the other calls. While the task's own tasks run, neither a poll nor a
 * sleep counts. `results` has one for each call, or is NULL. */
static Step read_step(const CvTask *task, const CvMessage *reply, CvMessage *const *results,
                      bool wants_polls)
{
    g_autoptr(json_t) counted = json_array();
    Step step = {.only_sleeps = true};

    for (size_t i = 0; i < reply->call_count; i++) {
        const CvToolCall *call = &reply->calls[i];
        g_autoptr(json_t) arguments = cv_json_parse(call->arguments, strlen(call->arguments), NULL);
        CallKind kind = classify(task, call, arguments);

        if ((kind == CALL_POLL) != wants_polls || (kind != CALL_WORK && awaits_tasks(task)))
            continue;
        json_array_append_new(counted, cv_json_text(call->name));
        json_array_append_new(counted,
                              arguments ? json_incref(arguments) : cv_json_text(call->arguments));
        if (results)
            json_array_append_new(counted, describe_result(results[i]));
        step.tool = step.tool ? step.tool : call->name;
        step.sleeps |= kind == CALL_SLEEP || kind == CALL_LATER_WORK;
        step.only_sleeps &= kind == CALL_SLEEP;
    }
    step.digest = cv_json_digest(counted);
    return step;
}

static int allowed_rounds(const CvTask *task)
{
    return CLAMP(task->agent->config->max_identical_calls, 2,
                 G_MAXINT / (PATIENCE * CV_MAX_CYCLE_REPLIES));
}

/* A reply that sleeps and then looks at something is judged by its results instead. */
bool cv_loop_guard_check_calls(CvLoopGuard *guard, const CvTask *task, const CvMessage *reply,
                               GError **error)
{
    Step step = read_step(task, reply, NULL, false);

    if (!step.tool)
        return true;
    guard->same_calls = step.digest == guard->last_calls ? guard->same_calls + 1 : 1;
    guard->last_calls = step.digest;
    if (guard->same_calls < allowed_rounds(task) || (step.sleeps && !step.only_sleeps))
        return true;
    g_set_error(error, CV_ERROR, CV_ERROR_LOOP,
                "loop detected: the same call to %s %d times in a row "
                "(see max_consecutive_tool_calls)",
                step.tool, guard->same_calls);
    return false;
}

static void remember(CvReplyRun *run, uint64_t digest, bool is_patient)
{
    bool is_known = false;

    for (int i = 0; i < CV_REMEMBERED_REPLIES; i++)
        is_known |= run->latest[i] == digest;
    run->stale = is_known ? run->stale + 1 : 0;
    for (int i = 0; i < CV_MAX_CYCLE_REPLIES; i++)
        run->repeats[i] = run->latest[i] == digest ? run->repeats[i] + 1 : 0;
    memmove(run->latest + 1, run->latest, sizeof run->latest - sizeof *run->latest);
    run->latest[0] = digest;
    run->patient = run->patient << 1 | is_patient;
}

static bool extend_run(CvReplyRun *run, const CvTask *task, Step step, bool is_patient,
                       GError **error)
{
    remember(run, step.digest, is_patient);
    for (int length = 1; length <= CV_MAX_CYCLE_REPLIES; length++) {
        int rounds = allowed_rounds(task) * (run->patient & ((1U << length) - 1) ? PATIENCE : 1);

        if (run->repeats[length - 1] >= (rounds - 1) * length) {
            g_set_error(error, CV_ERROR, CV_ERROR_LOOP,
                        "loop detected: %d rounds of the same calls with the same results, the "
                        "last to %s (see max_consecutive_tool_calls)",
                        rounds, step.tool);
            return false;
        }
    }
    if (run->stale < allowed_rounds(task) * CV_MAX_CYCLE_REPLIES * (run->patient ? PATIENCE : 1))
        return true;
    g_set_error(error, CV_ERROR, CV_ERROR_LOOP,
                "loop detected: %d replies in a row repeated earlier calls with the same results, "
                "the last to %s (see max_consecutive_tool_calls)",
                run->stale, step.tool);
    return false;
}

bool cv_loop_guard_check_results(CvLoopGuard *guard, const CvTask *task, const CvMessage *reply,
                                 const GPtrArray *history, GError **error)
{
    CvMessage *const *results = (CvMessage **)history->pdata + history->len - reply->call_count;
    Step work = read_step(task, reply, results, false);

    if (work.tool) {
        guard->polls = (CvReplyRun){0};
        return extend_run(&guard->work, task, work, work.sleeps, error);
    }

    Step polls = read_step(task, reply, NULL, true);

    return !polls.tool || extend_run(&guard->polls, task, polls, true, error);
}
