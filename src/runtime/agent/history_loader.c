#include "runtime/agent/history_loader.h"

#include "core/value_codec.h"
#include "runtime/call/tool_call.h"

typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvConversation *conversation;
    CvTurnKind kind;
    CvUnfinishedReply *open;
    GHashTable *places; /* by call ID: its CvCallPast */
    CvSoon committed;
    CvDoneFn done;
    void *user;
} Loader;

void cv_unfinished_reply_clear(CvUnfinishedReply *unfinished)
{
    for (size_t i = 0; unfinished->reply && i < unfinished->reply->call_count; i++)
        g_clear_pointer(&unfinished->calls[i].result, cv_message_unref);
    g_free(unfinished->calls);
    *unfinished = (CvUnfinishedReply){0};
}

/* Results are recorded as they come, but a history has them in the order of their calls. */
static void close_reply(Loader *loader)
{
    CvUnfinishedReply *open = loader->open;

    for (size_t i = 0; open->reply && i < open->reply->call_count; i++) {
        CvMessage *result = g_steal_pointer(&open->calls[i].result);

        if (!result) {
            result = cv_message_new(CV_ROLE_TOOL, g_strdup(CV_UNKNOWN_OUTCOME));
            result->call_id = g_strdup(open->reply->calls[i].id);
            result->is_error = true;
        }
        g_ptr_array_add(loader->conversation->history, result);
    }
    cv_unfinished_reply_clear(open);
    g_hash_table_remove_all(loader->places);
}

static void add_message(Loader *loader, CvMessage *message)
{
    close_reply(loader);
    g_ptr_array_add(loader->conversation->history, cv_message_ref(message));
    if (message->call_count == 0)
        return;
    *loader->open = (CvUnfinishedReply){message, g_new0(CvRecordedCall, message->call_count)};
    for (size_t i = 0; i < message->call_count; i++)
        g_hash_table_insert(loader->places, message->calls[i].id, &loader->open->calls[i]);
}

static void note_call(const Loader *loader, const CvEvent *record)
{
    CvRecordedCall *recorded = g_hash_table_lookup(loader->places, record->tool.call->id);

    if (recorded)
        recorded->has_begun = true;
    if (recorded && !recorded->result && record->tool.result)
        recorded->result = cv_message_ref(record->tool.result);
}

static void replace_history(Loader *loader, const json_t *messages)
{
    close_reply(loader);
    g_ptr_array_unref(loader->conversation->history);
    loader->conversation->history = cv_history_decode(messages);
}

static void on_read(const GPtrArray *records, const GError *error, void *user)
{
    g_autofree Loader *loader = user;

    for (guint i = 0; i < records->len; i++) {
        const CvEvent *record = records->pdata[i];

        if (record->type == CV_EVENT_MESSAGE)
            add_message(loader, record->message);
        else if (record->type == CV_EVENT_TOOL_CALL || record->type == CV_EVENT_TOOL_RESULT)
            note_call(loader, record);
        else if (record->type == CV_EVENT_COMPACTION && record->resume_data.history)
            replace_history(loader, record->resume_data.history);
    }
    if (loader->kind != CV_TURN_RESUMED)
        close_reply(loader);
    cv_conversation_recount(loader->conversation);
    g_hash_table_unref(loader->places);
    loader->done(error, loader->user);
}

static void read_records(void *user)
{
    const CvTask *task = ((Loader *)user)->conversation->task;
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

CvOp *cv_history_loader_start(CvConversation *conversation, CvTurnKind kind,
                              CvUnfinishedReply *unfinished, CvDoneFn done, void *user)
{
    Loader *loader = g_new(Loader, 1);

    *loader = (Loader){.op.cancel = ignore_cancel,
                       .conversation = conversation,
                       .kind = kind,
                       .open = unfinished,
                       .places = g_hash_table_new(g_str_hash, g_str_equal),
                       .done = done,
                       .user = user};
    cv_soon_init(&loader->committed, conversation->task->loop, read_records, loader);
    cv_journal_wait(conversation->task->tree->journal, &loader->committed);
    return &loader->op;
}
