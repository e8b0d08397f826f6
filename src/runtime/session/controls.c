#include "runtime/session/controls.h"

#include <string.h>

#include "base/text.h"
#include "runtime/session/slash_command.h"
#include "runtime/task/grants.h"
#include "runtime/task/lifecycle.h"
#include "runtime/task/overview.h"
#include "runtime/task/progress.h"
#include "runtime/task/questions.h"
#include "runtime/tools/steering.h"

/* A reply is held until what its command changed is committed. */
typedef struct {
    const CvJournal *journal;
    CvResponder *reply;
    char *text;
    GError *error;
    CvSoon committed;
} PendingReply;

static void send_reply(void *user)
{
    g_autofree PendingReply *pending = user;

    if (!pending->error && cv_journal_has_failed(pending->journal)) {
        cv_fail(&pending->error, CV_NOT_STORED);
        /* Keep the text, because a merge has happened even if it was not stored. */
        if (pending->text)
            g_prefix_error(&pending->error, "%s\n", pending->text);
    }
    pending->reply->finish(pending->reply, pending->text, pending->error);
    g_free(pending->text);
    g_clear_error(&pending->error);
}

void cv_controls_reply(CvTree *tree, CvResponder *reply, const char *text, const GError *error)
{
    if (!reply) {
        if (text || error)
            cv_task_tell_user(tree->root, error ? error->message : text);
        return;
    }

    PendingReply *pending = g_new(PendingReply, 1);

    *pending = (PendingReply){.journal = tree->journal,
                              .reply = reply,
                              .text = g_strdup(text),
                              .error = error ? g_error_copy(error) : NULL};
    cv_soon_init(&pending->committed, tree->tools.loop, send_reply, pending);
    cv_journal_wait(tree->journal, &pending->committed);
}

static void queue_turn(GQueue *turns, CvCommandType type, const char *text)
{
    g_queue_push_tail(turns, cv_command_copy((CvCommand){.type = type, .text = text}));
}

static bool tell_root(CvTask *root, const char *message, GQueue *turns, GError **error)
{
    if (turns->length == 0 && cv_task_is_working(root) && !cv_task_is_ending(root))
        return cv_task_send(root, message, error);
    queue_turn(turns, CV_COMMAND_MESSAGE, message);
    return true;
}

static bool take_input(CvTask *root, const char *input, GQueue *turns, GError **error)
{
    g_auto(CvCommandText) command = {0};

    if (root->tree->root_refusal)
        return cv_fail(error, "%s", root->tree->root_refusal);
    if (cv_text_is_blank(input))
        return cv_fail(error, "the message is empty");
    if (!cv_slash_command_expand(root->agent, input, &command))
        return tell_root(root, input, turns, error);
    if (command.url)
        return cv_fail(error, "open %s", command.url);
    if (!command.text && !command.agent)
        return cv_fail(error, "%s has nothing to send; add a message after it", input);
    if (command.agent && strcmp(command.agent, root->agent->config->name) != 0)
        queue_turn(turns, CV_COMMAND_SWITCH, command.agent);
    return !command.text || tell_root(root, command.text, turns, error);
}

static void answer(CvTree *tree, const CvCommand *command)
{
    const char *text = command->text;
    g_autoptr(json_t) value = text ? cv_json_parse(text, strlen(text), NULL) : NULL;

    cv_questions_answer(&tree->questions, command->question, value);
}

static bool set_safety(CvTree *tree, const char *name, GError **error)
{
    if (name && strcmp(name, "default") != 0 && !g_strv_contains(cv_safety_names, name))
        return cv_fail(error, "the modes are default, strict, balanced, restricted and autonomous");
    if (name)
        cv_tree_set_safety(tree, cv_safety_from_name(name));
    else if (cv_policy_safety(tree->policy) == CV_SAFETY_AUTONOMOUS)
        cv_tree_set_safety(tree, tree->guarded_safety);
    return true;
}

static bool set_model(CvTree *tree, const char *reference, GError **error)
{
    if (cv_text_is_blank(reference))
        return cv_fail(error, "name a model, such as openai/gpt-6.2-sol");
    if (!cv_roster_set_model(tree->roster, tree->root->agent->config->name, reference, error))
        return false;
    cv_task_note_details(
        tree->root, CV_EVENT_SETTING,
        json_pack("{ss ss}", "agent", tree->root->agent->config->name, "model", reference));
    cv_overview_refresh(tree);
    return true;
}

static bool apply(CvTask *task, const CvCommand *command, GQueue *turns, GError **error)
{
    switch (command->type) {
    case CV_COMMAND_INPUT:
        return task->parent ? cv_task_send(task, command->text, error)
                            : take_input(task, command->text, turns, error);
    case CV_COMMAND_MODEL:
        return set_model(task->tree, command->text, error);
    case CV_COMMAND_SAFETY:
        return set_safety(task->tree, command->text, error);
    case CV_COMMAND_INTERRUPT:
        cv_task_interrupt(task->tree->root);
        break;
    case CV_COMMAND_STOP:
        if (!task->parent)
            g_queue_clear_full(turns, cv_command_free);
        cv_task_stop(task);
        break;
    case CV_COMMAND_ANSWER:
        answer(task->tree, command);
        break;
    case CV_COMMAND_DESCRIBE:
        cv_overview_refresh(task->tree);
        break;
    case CV_COMMAND_MERGE:
    case CV_COMMAND_MESSAGE:
    case CV_COMMAND_SWITCH:
    case CV_COMMAND_COMPACT:
    case CV_COMMAND_FINISH:
    case CV_COMMAND_ABORT:
    case CV_COMMAND_SUSPEND:
        g_assert_not_reached();
    }
    return true;
}

void cv_controls_apply(CvTree *tree, const CvCommand *command, GQueue *turns)
{
    CvTask *task = command->task_id ? cv_tree_find(tree, tree->root, command->task_id) : tree->root;
    g_autoptr(GError) error = NULL;

    if (task)
        apply(task, command, turns, &error);
    else
        cv_fail(&error, "task not found: %s", command->task_id);
    cv_controls_reply(tree, command->reply, NULL, error);
}
