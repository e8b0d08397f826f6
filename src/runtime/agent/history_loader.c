#include "runtime/agent/history_loader.h"

#include "core/value_codec.h"
#include "runtime/call/tool_call.h"

typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvConversation *conversation;
    CvUnfinishedReply *open;
    GHashTable *places; /* by call ID: its CvCallPast */
    CvSoon committed;
    CvDoneFn done;
    void *user;
} Recall;

void cv_unfinished_reply_clear(CvUnfinishedReply *unfinished)
{
    for (size_t i = 0; unfinished->reply && i < unfinished->reply->call_count; i++)
        g_clear_pointer(&unfinished->calls[i].result, cv_message_unref);
    g_free(unfinished->calls);
    *unfinished = (CvUnfinishedReply){0};
}

/* Results are recorded as they come, but stand in a history in the order of their calls. */
static void close_reply(Recall *recall)
{
    CvUnfinishedReply *open = recall->open;

    for (size_t i = 0; open->reply && i < open->reply->call_count; i++) {
        CvMessage *result = g_steal_pointer(&open->calls[i].result);

        if (!result) {
            result = cv_message_new(CV_ROLE_TOOL, g_strdup(CV_UNKNOWN_OUTCOME));
            result->call_id = g_strdup(open->reply->calls[i].id);
            result->is_error = true;
        }
        g_ptr_array_add(recall->conversation->history, result);
    }
    cv_unfinished_reply_clear(open);
    g_hash_table_remove_all(recall->places);
}

static void add_message(Recall *recall, CvMessage *message)
{
    close_reply(recall);
    g_ptr_array_add(recall->conversation->history, cv_message_ref(message));
    if (message->call_count == 0)
        return;
    *recall->open = (CvUnfinishedReply){message, g_new0(CvCallPast, message->call_count)};
    for (size_t i = 0; i < message->call_count; i++)
        g_hash_table_insert(recall->places, message->calls[i].id, &recall->open->calls[i]);
}

static void note_call(const Recall *recall, const CvEvent *record)
{
    CvCallPast *past = g_hash_table_lookup(recall->places, record->tool.call->id);

    if (past)
        past->has_begun = true;
    if (past && !past->result && record->tool.result)
        past->result = cv_message_ref(record->tool.result);
}

static void replace_history(Recall *recall, const json_t *messages)
{
    close_reply(recall);
    g_ptr_array_unref(recall->conversation->history);
    recall->conversation->history = cv_history_decode(messages);
}

static void on_read(const GPtrArray *records, const GError *error, void *user)
{
    g_autofree Recall *recall = user;

    for (guint i = 0; i < records->len; i++) {
        const CvEvent *record = records->pdata[i];

        if (record->type == CV_EVENT_MESSAGE)
            add_message(recall, record->message);
        else if (record->type == CV_EVENT_TOOL_CALL || record->type == CV_EVENT_TOOL_RESULT)
            note_call(recall, record);
        else if (record->type == CV_EVENT_COMPACTION && record->facts)
            replace_history(recall, json_object_get(record->facts, "history"));
    }
    if (!recall->conversation->task->is_resuming)
        close_reply(recall);
    cv_conversation_recount(recall->conversation);
    g_hash_table_unref(recall->places);
    recall->done(error, recall->user);
}

static void read_records(void *user)
{
    const CvTask *task = ((Recall *)user)->conversation->task;
    uint64_t first = MAX(task->replay.first_record, task->replay.span.first);
    CvRecordQuery query = {.first = first,
                           .is_of_one_task = true,
                           .task_id = task->id,
                           .last = MAX(first, task->replay.span.last)};

    task->tree->store->read(task->tree->store, query, G_MAXSIZE, on_read, user);
}

static void ignore_cancel(CvOp *op G_GNUC_UNUSED)
{
}

CvOp *cv_history_loader_start(CvConversation *conversation, CvUnfinishedReply *unfinished,
                              CvDoneFn done, void *user)
{
    Recall *recall = g_new(Recall, 1);

    *recall = (Recall){.op.cancel = ignore_cancel,
                       .conversation = conversation,
                       .open = unfinished,
                       .places = g_hash_table_new(g_str_hash, g_str_equal),
                       .done = done,
                       .user = user};
    cv_soon_init(&recall->committed, conversation->task->loop, read_records, recall);
    cv_journal_wait(conversation->task->tree->journal, &recall->committed);
    return &recall->op;
}
