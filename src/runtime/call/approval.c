#include "runtime/call/approval.h"

#include <limits.h>

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "base/work.h"
#include "policy/grant.h"
#include "runtime/call/approval_facts.h"
#include "runtime/task/grants.h"
#include "runtime/task/hooks.h"
#include "runtime/task/progress.h"
#include "runtime/task/questions.h"
#include "runtime/task/worktree_view.h"

static const char asking_hook[] = "a hook that wants it confirmed";
static const char advice[] = "Do not retry it or work around it: go on without it, and say in your "
                             "answer what you could not do.";

static void consult(CvApproval *approval, CvStage stage, const char *tool, const json_t *arguments,
                    CvSoon *wake)
{
    cv_task_consult(approval->task, (CvConsultation){stage, tool, &approval->outcome, wake},
                    "{ss sO}", "tool_use_id", approval->call_id, "tool_input", arguments);
}

void cv_approval_prepare(CvApproval *approval, const char *tool, const json_t *arguments)
{
    consult(approval, CV_STAGE_TOOL_INPUT, tool, arguments, approval->wake);
}

static CvDecision apply_rules(const CvApproval *approval)
{
    return cv_policy_decide(approval->task->tree->tools.policy, &approval->action);
}

/* Returns the hidden file that a command would reach without naming it, if that blocks the call. */
static const CvFileUse *find_unnamed_file(const CvAction *action)
{
    const GArray *uses = action->files ? action->files->uses : NULL;
    const CvFileUse *file = uses && uses->len > 0 ? &g_array_index(uses, CvFileUse, 0) : NULL;

    return file && file->use == CV_USE_FOUND ? file : NULL;
}

/* Returns the owned reason if the call needs approval because of a file, or NULL. */
static char *explain(const CvApproval *approval)
{
    const char *reason = cv_guard_reason(apply_rules(approval).guard);
    const CvFileUse *file = find_unnamed_file(&approval->action);

    if (!reason || !file)
        return g_strdup(reason);

    g_autofree char *name = cv_text_one_line(
        cv_path_shortest(approval->action.directory, file->path.spelled), PATH_MAX);

    return g_strdup_printf("%s The first such file is %s.", reason, name);
}

/* Returns the owned advice that ends a refusal. */
static char *advise(const CvApproval *approval)
{
    g_autofree char *reason = explain(approval);

    if (!reason)
        return g_strdup(advice);
    return g_strconcat(reason,
                       find_unnamed_file(&approval->action)
                           ? " Run the command again on only the folders or the kinds of file that "
                             "you need, as with grep's --include, rg's -g or git's paths."
                           : " Leave that file or folder alone: go on without it, and say in your "
                             "answer what you could not do.",
                       NULL);
}

/* A NULL `cause` means that the call only lacks approval. */
static void note_denial(const CvApproval *approval, const char *cause)
{
    g_autofree char *arguments = cv_json_dump(approval->action.arguments);
    g_autofree char *flags =
        cause ? NULL
              : cv_grant_suggest_flags(approval->task->tree->tools.policy, &approval->action);
    CvDenial *denial = cv_denial_new();

    if (!cause && !flags)
        cause = "the lack of a rule for it, and no short rule would allow only this call";
    denial->tool = cv_task_scrub(approval->task, approval->action.tool);
    denial->arguments = cv_task_scrub(approval->task, arguments);
    denial->cause = cause ? cv_task_scrub(approval->task, cause) : NULL;
    denial->flags = flags ? cv_task_scrub(approval->task, flags) : NULL;
    cv_task_note_denial(approval->task, denial);
}

static void deny(CvApproval *approval, const char *cause)
{
    g_autofree char *ending = advise(approval);

    note_denial(approval, cause);
    approval->refusal =
        g_strdup_printf("Tool '%s' is denied by permissions configuration. The cause is %s. %s",
                        approval->action.tool, cause ? cause : "the restricted mode", ending);
}

/* If there is no user at all, the message has Docker Agent's wording. */
static void deny_unasked(CvApproval *approval, const char *cause)
{
    const CvTask *task = approval->task;
    bool is_passed_over = task->tree->asking != CV_ASKING_NOBODY && !cv_task_may_ask(task);
    const char *obstacle =
        is_passed_over ? "a background task cannot ask for it" : "the session is non-interactive";
    g_autofree char *ending = advise(approval);

    note_denial(approval, cause);
    approval->refusal = g_strdup_printf("Tool '%s' requires user confirmation but %s. %s",
                                        approval->action.tool, obstacle, ending);
}

/* This function and the next return whether they have set the refusal. */
static bool refuse_by_rules(CvApproval *approval)
{
    CvDecision decision = apply_rules(approval);
    g_autofree char *rule =
        decision.rule ? g_strdup_printf("the deny rule '%s'", decision.rule) : NULL;
    g_autofree char *fence = cv_worktree_forbids(approval->task, &approval->action);
    const char *obstacle = approval->forbidden_by ? approval->forbidden_by : fence;

    if (obstacle || decision.verdict == CV_VERDICT_DENY)
        deny(approval, obstacle ? obstacle : rule);
    return approval->refusal != NULL;
}

static bool refuse_by_hooks(CvApproval *approval)
{
    const CvHookOutcome *outcome = &approval->outcome;

    if (outcome->is_cancelled) {
        approval->refusal = g_strdup(CV_CALL_STOPPED);
    } else if (outcome->refuser) {
        g_autofree char *cause = cv_outcome_cause(outcome);

        deny(approval, cause);
    } else if (outcome->input) {
        g_autofree char *wanted = cv_json_dump(outcome->input);

        note_denial(approval, "a hook that rewrote it when it could no longer be changed");
        approval->refusal =
            g_strdup_printf("Not run: a hook wants these arguments instead: %s", wanted);
    }
    return approval->refusal != NULL;
}

static void finish(CvApproval *approval, const char *source)
{
    cv_task_notify(approval->task, CV_STAGE_DECISION, approval->action.tool, "{ss sO ss ss}",
                   "tool_use_id", approval->call_id, "tool_input", approval->action.arguments,
                   "approval_decision", approval->refusal ? "deny" : "allow", "approval_source",
                   source);
    cv_soon_schedule(approval->wake);
}

static json_t *suggest_grant(const CvApproval *approval)
{
    g_autoptr(GPtrArray) rules =
        cv_grant_suggest(approval->task->tree->tools.policy, &approval->action);

    return cv_json_texts(rules);
}

static void on_answer(const json_t *answer, const GError *error, void *user)
{
    CvApproval *approval = user;
    const char *choice = json_string_value(answer);

    approval->question = NULL;
    if (error) {
        approval->refusal = g_strdup(CV_CALL_STOPPED);
    } else if (g_strcmp0(choice, "always") == 0) {
        cv_tree_grant(approval->task->tree, approval->offered);
    } else if (g_strcmp0(choice, "everything") == 0) {
        cv_tree_set_safety(approval->task->tree, CV_SAFETY_AUTONOMOUS);
    } else if (!choice && !cv_task_may_ask(approval->task)) {
        /* The user has detached, and has rejected nothing. */
        deny_unasked(approval, approval->state == CV_APPROVAL_GUARDS ? asking_hook : NULL);
    } else if (g_strcmp0(choice, "once") != 0) {
        note_denial(approval, CV_DENIED_BY_USER);
        approval->refusal = g_strdup("The user rejected the tool call.");
    }
    finish(approval, "user");
}

static bool is_allowed_by_now(void *approval)
{
    return apply_rules(approval).verdict == CV_VERDICT_ALLOW;
}

/* No rule can answer a question that a hook has asked for. */
static bool is_asked_by_hook(const CvApproval *approval)
{
    return approval->state == CV_APPROVAL_GUARDS;
}

static void pose_question(CvApproval *approval)
{
    CvTask *task = approval->task;
    bool is_hooks = is_asked_by_hook(approval);
    const char *old_text = cv_json_get_text(approval->facts, "old_text");
    g_autofree char *scrubbed = old_text ? cv_task_scrub(task, old_text) : NULL;
    g_autofree char *reason = explain(approval);

    approval->offered = is_hooks ? json_array() : suggest_grant(approval);

    g_autoptr(json_t) details =
        json_pack("{ss ss sO sO ss* ss*}", "kind", "approval", "tool", approval->action.tool,
                  "arguments", approval->action.arguments, "always", approval->offered, "reason",
                  reason, "old_text", scrubbed);

    json_object_update_missing(details, approval->facts);
    approval->question = cv_question_ask(
        task, cv_tree_mask_object(task->tree, details),
        (CvQuestionHandler){on_answer, is_hooks ? NULL : is_allowed_by_now}, approval);
}

static void find_facts(void *user)
{
    CvApproval *approval = user;

    approval->facts = cv_approval_facts_find(approval->task->tree->tools.policy, &approval->action);
}

/* The call may have been cancelled or allowed, or the user may have left, in the meantime. */
static void on_facts_found(const GError *error, void *user)
{
    CvApproval *approval = user;

    approval->question = NULL;
    if (approval->is_cancelled || !cv_task_may_ask(approval->task)) {
        g_autoptr(GError) stop = approval->is_cancelled || error ? cv_error_new_cancelled() : NULL;

        on_answer(NULL, stop, approval);
    } else if (!is_asked_by_hook(approval) && is_allowed_by_now(approval)) {
        finish(approval, "rules");
    } else {
        pose_question(approval);
    }
}

static void ask_user(CvApproval *approval)
{
    if (approval->is_cancelled || !cv_task_may_ask(approval->task)) {
        deny_unasked(approval, is_asked_by_hook(approval) ? asking_hook : NULL);
        finish(approval, is_asked_by_hook(approval) ? "hook" : "rules");
    } else {
        approval->question =
            cv_work_start(approval->wake->loop, find_facts, on_facts_found, approval);
    }
}

static void after_guards(CvApproval *approval)
{
    if (approval->outcome.asks) {
        ask_user(approval);
    } else if (is_allowed_by_now(approval)) {
        finish(approval, "rules");
    } else if (approval->is_hook_approved) {
        finish(approval, "hook");
    } else {
        approval->state = CV_APPROVAL_PERMISSION_HOOKS;
        consult(approval, CV_STAGE_PERMISSION, approval->action.tool, approval->action.arguments,
                &approval->step);
    }
}

static bool is_approval(const CvHookOutcome *outcome)
{
    return outcome->allows && !outcome->asks;
}

static void after_permission_hooks(CvApproval *approval)
{
    if (is_approval(&approval->outcome))
        finish(approval, "hook");
    else if (is_allowed_by_now(approval))
        finish(approval, "rules");
    else
        ask_user(approval);
}

static void advance(void *user)
{
    CvApproval *approval = user;

    if (refuse_by_hooks(approval))
        finish(approval, "hook");
    else if (approval->state == CV_APPROVAL_GUARDS)
        after_guards(approval);
    else
        after_permission_hooks(approval);
}

void cv_approval_decide(CvApproval *approval)
{
    if (refuse_by_hooks(approval)) {
        finish(approval, "hook");
    } else if (refuse_by_rules(approval)) {
        finish(approval, "rules");
    } else {
        approval->is_hook_approved = is_approval(&approval->outcome);
        approval->state = CV_APPROVAL_GUARDS;
        cv_soon_init(&approval->step, approval->wake->loop, advance, approval);
        consult(approval, CV_STAGE_TOOL_GUARD, approval->action.tool, approval->action.arguments,
                &approval->step);
    }
}

void cv_approval_record_refusal(CvApproval *approval, const char *cause)
{
    if (refuse_by_rules(approval))
        return;
    if (apply_rules(approval).verdict == CV_VERDICT_ASK)
        deny_unasked(approval, NULL);
    else
        deny(approval, cause);
}

void cv_approval_cancel(CvApproval *approval)
{
    approval->is_cancelled = true;
    if (approval->question)
        approval->question->cancel(approval->question);
}

void cv_approval_clear(CvApproval *approval)
{
    cv_outcome_clear(&approval->outcome);
    g_clear_pointer(&approval->refusal, g_free);
    g_clear_pointer(&approval->offered, json_decref);
    g_clear_pointer(&approval->facts, json_decref);
}
