#include "runtime/call/tool_call.h"

#include "config/structured_output.h"
#include "tools/argument_repair.h"
#include <string.h>

#include "base/clip.h"
#include "runtime/call/history_limits.h"
#include "runtime/task/hooks.h"
#include "runtime/task/progress.h"
#include "runtime/task/reports.h"
#include "tools/filesystem/versions.h"
#include "tools/filesystem/view.h"

static const char masked_call_note[] =
    "\n[This call ran as you wrote it. Text in it looks like a secret, so from now on you see a "
    "mask in its place.]";

static CvTask *task_of(const CvCall *call)
{
    return call->invocation.caller;
}

/* A receipt lists the files that the file tools wrote. Other calls, such as commands, may change
 * more, and the receipt must then say that its list is partial. */
static bool may_change_files(const CvTool *tool, const char *name)
{
    static const char *const accounted_for[] = {
        "write_file", "edit_file", "fetch", "add_memory", "update_memory", "delete_memory", NULL};

    return tool->access != CV_ACCESS_READ && tool->access != CV_ACCESS_DELEGATE &&
           !g_strv_contains(accounted_for, name);
}

static void record(const CvCall *call, CvEventType type)
{
    const CvTool *tool = call->invocation.tool;
    CvEvent *event = cv_task_new_record(task_of(call), type);

    event->tool.request = cv_message_ref(call->reply);
    event->tool.call = call->request;
    event->tool.description = tool ? tool->description : NULL;
    event->tool.result = call->result ? cv_message_ref(call->result) : NULL;
    event->resume_data.file_versions = json_incref(call->invocation.versions);
    if (tool && call->result && (call->has_run || call->is_lost))
        event->resume_data.may_change_files = may_change_files(tool, call->request->name);
    event->needs_sync = !call->invocation.output && tool && tool->access != CV_ACCESS_READ;
    cv_task_record(task_of(call), event);
}

static bool parse_arguments(CvInvocation *invocation, const char *text)
{
    g_autoptr(GError) error = NULL;

    json_decref(invocation->arguments);
    invocation->arguments = cv_parameters_parse(invocation->tool->parameters, text, &error);
    if (error)
        cv_invocation_fail(invocation, "Invalid arguments for %s: %s", invocation->tool->name,
                           error->message);
    /* The arguments of an answer are never repaired. */
    else if (invocation->tool->schema && strcmp(invocation->tool->name, CV_ANSWER_TOOL) != 0)
        cv_arguments_repair(invocation->tool->schema, invocation->arguments);
    return !error;
}

static bool has_effects(const CvTool *tool)
{
    return tool->access != CV_ACCESS_READ && tool->access != CV_ACCESS_DELEGATE;
}

/* A command or a server could write a mask over the secret that it stands for. */
static bool check_no_mask(CvInvocation *invocation)
{
    if (!has_effects(invocation->tool) || invocation->tool->handles_masks)
        return true;

    g_autofree char *arguments = cv_json_dump(invocation->arguments);
    const char *secret = cv_secrets_mask_in(invocation->context->secrets, arguments);

    if (!secret && !strstr(arguments, CV_BAD_BYTE_MASK))
        return true;
    cv_invocation_fail(
        invocation,
        "Not run: %s stands for %s that you cannot see, and this call would use "
        "the mask in its place. Change only the text around it, or have a command "
        "read it from where it is. If you mean the mask itself, spell it another way.",
        secret ? secret : CV_BAD_BYTE_MASK, secret ? "a secret" : "a byte");
    return false;
}

static void check(CvCall *call)
{
    CvInvocation *invocation = &call->invocation;
    const CvToolCall *request = call->request;
    const char *written = request->unmasked ? request->unmasked : request->arguments;
    g_autoptr(GError) error = NULL;

    if (call->is_incomplete) {
        cv_invocation_fail(invocation, "Not run: your reply reached its length limit inside this "
                                       "call. Do the work in smaller calls.");
    } else if (!invocation->tool &&
               !cv_toolbox_bind(task_of(call)->agent->toolbox, request->name, invocation, &error)) {
        cv_invocation_fail(invocation, "%s", error->message);
    } else if (parse_arguments(invocation, written) && check_no_mask(invocation)) {
        cv_approval_prepare(&call->approval, invocation->tool->name, invocation->arguments);
    }
}

/* What a hook has rewritten is checked and judged like anything that a model sends. */
static void resolve(CvCall *call)
{
    g_autoptr(json_t) rewritten = g_steal_pointer(&call->approval.outcome.input);
    g_autofree char *text = rewritten ? cv_json_dump(rewritten) : NULL;

    if (!text || parse_arguments(&call->invocation, text))
        cv_invocation_resolve_paths(&call->invocation);
}

static const char *forbidding_setting(const CvInvocation *invocation)
{
    for (size_t i = 0; i < invocation->path_count; i++) {
        const char *setting = cv_invocation_forbids(invocation, &invocation->paths[i]);

        if (setting)
            return setting;
    }
    return NULL;
}

static void judge(CvCall *call)
{
    call->approval.action = cv_invocation_action(&call->invocation);
    call->approval.forbidden_by = forbidding_setting(&call->invocation);
    cv_approval_decide(&call->approval);
}

static void commit(CvCall *call)
{
    if (call->approval.refusal)
        cv_invocation_finish(&call->invocation, g_steal_pointer(&call->approval.refusal), true);
    else
        cv_journal_wait(task_of(call)->tree->journal, &call->step);
}

static void start(CvCall *call)
{
    CvUpstream *upstream = task_of(call)->tree->upstream;

    call->has_run = true;
    call->invocation.known_versions = task_of(call)->file_versions;
    if (upstream)
        upstream->start_call(upstream, &call->invocation);
    else
        call->invocation.tool->start(&call->invocation);
}

/* Does `work`, which must lead to the next step. A call that has failed or been refused still takes
 * every step, so that it is recorded like any other. */
static void step_with(CvCall *call, CvCallState state, void (*work)(CvCall *))
{
    call->state = state;
    if (call->invocation.output)
        cv_soon_schedule(&call->step);
    else if (call->is_cancelled)
        cv_invocation_fail(&call->invocation, CV_CALL_STOPPED);
    else
        work(call);
}

static void start_in_order(CvCall *call)
{
    if (call->leader && call->leader->state < CV_CALL_AWAITING_TOOL) {
        call->state = CV_CALL_AWAITING_LEADER;
        return;
    }
    step_with(call, CV_CALL_AWAITING_TOOL, start);
    if (call->led && call->led->state == CV_CALL_AWAITING_LEADER)
        cv_soon_schedule(&call->led->step);
}

/* Takes `text`. */
static void replace_output(CvCall *call, char *text)
{
    g_free(call->invocation.output);
    call->invocation.output = text;
}

static void review_result(CvCall *call)
{
    CvInvocation *invocation = &call->invocation;
    CvTask *task = task_of(call);
    CvStage stage = call->has_run ? CV_STAGE_TOOL_RESULT : CV_STAGE_NEVER;

    replace_output(call, g_utf8_make_valid(invocation->output, -1));
    replace_output(call, cv_task_scrub(task, invocation->output));
    if (call->has_run && call->request->unmasked && has_effects(invocation->tool))
        replace_output(call, g_strconcat(invocation->output, masked_call_note, NULL));
    call->state = CV_CALL_AWAITING_RESULT_HOOKS;
    cv_task_consult(
        task, (CvConsultation){stage, call->request->name, &call->approval.outcome, &call->step},
        "{ss sO? ss sb}", "tool_use_id", call->request->id, "tool_input", invocation->arguments,
        "tool_response", invocation->output, "tool_error", invocation->is_error);
}

/* A hook that did not finish may have meant to take something out of the result. */
static void apply_review(CvCall *call)
{
    CvHookOutcome *outcome = &call->approval.outcome;
    g_autoptr(GError) error = cv_outcome_error(outcome);

    if (outcome->response)
        replace_output(call, g_steal_pointer(&outcome->response));
    if (outcome->context)
        replace_output(call,
                       g_strconcat(call->invocation.output, "\n\n", outcome->context->str, NULL));
    if (error) {
        replace_output(
            call, g_strdup_printf("The call ran, but its result is withheld: %s.", error->message));
        g_clear_pointer(&call->invocation.images, g_array_unref);
    }
    if (outcome->refuser)
        cv_task_fail(task_of(call), error);
}

static char *make_result_text(CvCall *call)
{
    CvInvocation *invocation = &call->invocation;

    if (invocation->tool && invocation->tool->fits_own_result)
        return g_steal_pointer(&invocation->output);

    size_t limit = cv_history_result_limit(task_of(call)->agent->config->node);
    char *text = cv_clip_string(invocation->output, limit);

    cv_task_note_context_growth(task_of(call), strlen(text));
    return text;
}

/* A wait or a transfer that a suspension cut short would report its tasks as stopped, though they
 * will resume. With no result on record, the call is resumed instead. */
static bool is_left_for_resuming(const CvCall *call)
{
    const CvTool *tool = call->invocation.tool;

    return task_of(call)->tree->is_suspended && tool && tool->is_resumable;
}

static void finish(CvCall *call)
{
    const GPtrArray *changed = call->invocation.changed_files;
    bool has_read_files = call->invocation.versions && !has_effects(call->invocation.tool);
    g_autofree char *read = has_read_files ? g_strdup(call->invocation.output) : NULL;

    call->state = CV_CALL_DONE;
    apply_review(call);
    for (guint i = 0; changed && i < changed->len; i++)
        cv_task_note_changed_file(task_of(call), changed->pdata[i]);
    call->result = cv_message_new(CV_ROLE_TOOL, make_result_text(call));
    /* A hook may have rewritten the result, or a limit may have cut it. */
    if (read && !g_str_has_prefix(call->result->text, read))
        cv_version_note_withheld(&call->invocation);
    call->result->call_id = g_strdup(call->request->id);
    call->result->is_error = call->invocation.is_error;
    call->result->images = g_steal_pointer(&call->invocation.images);
    if (!is_left_for_resuming(call))
        record(call, CV_EVENT_TOOL_RESULT);
    if (call->is_abandoned || is_left_for_resuming(call))
        cv_task_withdraw_reports(g_steal_pointer(&call->invocation.reported));
    cv_task_record_reports(g_steal_pointer(&call->invocation.reported));
    cv_invocation_clear(&call->invocation);
    cv_approval_clear(&call->approval);
    if (call->follower)
        cv_call_begin(call->follower);
    call->on_done(call->user);
}

static void advance(void *user)
{
    CvCall *call = user;

    switch (call->state) {
    case CV_CALL_AWAITING_TURN:
        step_with(call, CV_CALL_AWAITING_INPUT_HOOKS, check);
        break;
    case CV_CALL_AWAITING_INPUT_HOOKS:
        step_with(call, CV_CALL_AWAITING_PATHS, resolve);
        break;
    case CV_CALL_AWAITING_PATHS:
        record(call, CV_EVENT_TOOL_CALL);
        step_with(call, CV_CALL_AWAITING_APPROVAL, judge);
        break;
    case CV_CALL_AWAITING_APPROVAL:
        step_with(call, CV_CALL_AWAITING_COMMIT, commit);
        break;
    case CV_CALL_AWAITING_COMMIT:
    case CV_CALL_AWAITING_LEADER:
        start_in_order(call);
        break;
    case CV_CALL_AWAITING_TOOL:
        review_result(call);
        break;
    case CV_CALL_AWAITING_RESULT_HOOKS:
        finish(call);
        break;
    case CV_CALL_DONE:
        g_assert_not_reached();
    }
}

void cv_call_init(CvCall *call, CvTask *task, CvMessage *reply, size_t index)
{
    const CvToolCall *request = &reply->calls[index];

    *call = (CvCall){
        .reply = reply,
        .request = request,
        .invocation = {.context = task->tools,
                       .caller = task,
                       .call_id = request->id,
                       .redacts = task->agent->redacts,
                       .wake = &call->step},
        .approval = {.task = task, .wake = &call->step, .call_id = request->id},
    };
    cv_soon_init(&call->step, task->loop, advance, call);
    cv_toolbox_focus(task->agent->toolbox, task->tools);
    cv_toolbox_bind(task->agent->toolbox, request->name, &call->invocation, NULL);
}

void cv_call_begin(CvCall *call)
{
    if (call->is_lost)
        cv_invocation_fail(&call->invocation, CV_UNKNOWN_OUTCOME);
    cv_soon_schedule(&call->step);
}

void cv_call_cancel(CvCall *call)
{
    CvOp *running = call->invocation.running;

    call->is_cancelled = true;
    cv_approval_cancel(&call->approval);
    if (running)
        running->cancel(running);
}
