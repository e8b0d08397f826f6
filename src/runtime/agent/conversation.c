#include "runtime/agent/conversation.h"

#include <string.h>

#include "base/text.h"
#include "core/attached_image.h"
#include "runtime/call/history_limits.h"
#include "runtime/task/progress.h"
#include "runtime/task/worktree_view.h"

void cv_conversation_init(CvConversation *conversation, CvTask *task)
{
    *conversation = (CvConversation){.task = task, .history = cv_history_new()};
}

void cv_conversation_add(CvConversation *conversation, CvMessage *message)
{
    g_ptr_array_add(conversation->history, message);
    cv_task_note_message(conversation->task, message);
}

void cv_conversation_add_request(CvConversation *conversation, char *text)
{
    CvMessage *message = cv_message_new(CV_ROLE_USER, text);
    g_autoptr(GError) error = NULL;

    cv_attached_images_load(message, &error);
    cv_conversation_add(conversation, message);
    if (error)
        cv_task_fail(conversation->task, error);
}

void cv_conversation_prompt(CvConversation *conversation, char *text)
{
    CvMessage *message = cv_message_new(CV_ROLE_USER, text);

    message->is_implicit = true;
    cv_conversation_add(conversation, message);
}

/* Only the record changes: the call runs as the model wrote it. */
static void redact_calls(const CvTask *task, CvMessage *message)
{
    for (CvToolCall *call = message->calls; call < message->calls + message->call_count; call++) {
        g_autofree char *written = call->arguments;

        call->arguments = cv_task_scrub(task, written);
        if (!call->unmasked && strcmp(call->arguments, written) != 0)
            call->unmasked = g_steal_pointer(&written);
    }
}

static size_t draft_bytes(const CvConversation *conversation)
{
    g_auto(CvDraft) draft = cv_conversation_draft(conversation);

    return cv_prompt_bytes(&draft.prompt);
}

CvMessage *cv_conversation_add_reply(CvConversation *conversation, const CvReply *reply,
                                     const CvModel *model)
{
    CvMessage *message = cv_reply_to_message(reply);

    if (conversation->task->agent->redacts && message->call_count > 0)
        redact_calls(conversation->task, message);
    cv_conversation_add(conversation, message);
    conversation->counted_bytes = draft_bytes(conversation);
    conversation->counted_tokens =
        reply->usage.input_tokens > 0
            ? cv_usage_tokens(&reply->usage)
            : (int64_t)(conversation->counted_bytes / CV_GUESSED_BYTES_PER_TOKEN);
    if (conversation->compacted_tokens < 0)
        conversation->compacted_tokens = conversation->counted_tokens;
    cv_task_note_context(conversation->task,
                         (CvContext){conversation->counted_tokens, model->context_tokens});
    return message;
}

void cv_conversation_recount(CvConversation *conversation)
{
    const GPtrArray *history = conversation->history;
    size_t bytes = draft_bytes(conversation);
    size_t later = 0; /* bytes after the last reply, which was the last to be counted */

    for (guint i = history->len; i-- > 0;) {
        if (((const CvMessage *)history->pdata[i])->role == CV_ROLE_ASSISTANT)
            break;
        later += cv_message_bytes(history->pdata[i]);
    }
    conversation->counted_tokens = conversation->task->context.tokens;
    conversation->counted_bytes = conversation->counted_tokens > 0 ? bytes - MIN(later, bytes) : 0;
    cv_task_note_context(
        conversation->task,
        (CvContext){
            cv_conversation_tokens(conversation),
            cv_fallback_chain_usual(conversation->task->agent->fallback_chain)->context_tokens});
}

/* What changes most often comes last, so that more of the prompt stays cached. */
static char *make_system_text(const CvConversation *conversation)
{
    const CvTask *task = conversation->task;
    GString *text = g_string_new(task->agent->system_prompt);

    cv_text_append_paragraph(text, cv_toolbox_instructions(task->agent->toolbox));
    cv_worktree_instruct(text, task);
    cv_text_append_paragraph(text, task->hook_context);
    cv_text_append_paragraph(text, conversation->request_context);
    return g_string_free(text, FALSE);
}

CvDraft cv_conversation_draft(const CvConversation *conversation)
{
    const CvAgent *agent = conversation->task->agent;

    cv_toolbox_focus(agent->toolbox, conversation->task->tools);

    char *system = make_system_text(conversation);
    GPtrArray *history = cv_history_limit(conversation->history, agent->config->node);
    CvPrompt prompt = {.agent = agent->config->name,
                       .system = system,
                       .tools = cv_toolbox_specs(agent->toolbox),
                       .history = history};

    return (CvDraft){prompt, system, history};
}

int64_t cv_conversation_tokens(const CvConversation *conversation)
{
    int64_t growth = (int64_t)draft_bytes(conversation) - (int64_t)conversation->counted_bytes;

    return MAX(conversation->counted_tokens + growth / CV_GUESSED_BYTES_PER_TOKEN, 0);
}

void cv_conversation_clear(CvConversation *conversation)
{
    g_ptr_array_unref(conversation->history);
    g_free(conversation->request_context);
}
