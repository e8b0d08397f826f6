#include "ui/terminal/model/view_model.h"

#include "base/clip.h"
#include "base/text.h"

enum {
    ROOT_LOG_BYTES = 32 << 20,
    TASK_LOG_BYTES = 512 << 10,
    TASK_TEXT_BYTES = 1024,
    UNREAD_CHARACTERS = 240,
};

static void free_task(void *data)
{
    CvTaskCard *task = data;

    cv_log_clear(&task->log);
    cv_result_unref(task->receipt);
    g_ptr_array_unref(task->children);
    g_free(task->text);
    g_free(task->unread);
    g_free(task);
}

static void free_agent(void *agent)
{
    g_free(((CvAgentCard *)agent)->name);
    g_free(agent);
}

static void free_question(void *question)
{
    json_decref(((CvOpenQuestion *)question)->details);
    g_free(question);
}

void cv_view_model_init(CvViewModel *view_model)
{
    *view_model = (CvViewModel){.tasks = g_ptr_array_new_with_free_func(free_task),
                                .tasks_by_id = g_hash_table_new(g_str_hash, g_str_equal),
                                .tree = g_ptr_array_new(),
                                .agents = g_ptr_array_new_with_free_func(free_agent)};
    cv_task_table_init(&view_model->table);
}

void cv_view_model_clear(CvViewModel *view_model)
{
    g_queue_clear_full(&view_model->questions, free_question);
    g_ptr_array_unref(view_model->agents);
    g_ptr_array_unref(view_model->tree);
    g_hash_table_unref(view_model->tasks_by_id);
    g_ptr_array_unref(view_model->tasks);
    json_decref(view_model->overview);
    cv_task_table_clear(&view_model->table);
}

static CvAgentCard *agent_named(CvViewModel *view_model, const char *name)
{
    for (guint i = 0; i < view_model->agents->len; i++) {
        if (g_strcmp0(((CvAgentCard *)view_model->agents->pdata[i])->name, name) == 0)
            return view_model->agents->pdata[i];
    }

    CvAgentCard *agent = g_new(CvAgentCard, 1);

    *agent = (CvAgentCard){.name = g_strdup(name)};
    g_ptr_array_add(view_model->agents, agent);
    return agent;
}

static void assign(CvViewModel *view_model, CvTaskCard *task, const char *agent_name)
{
    task->agent = agent_named(view_model, agent_name);
    task->agent->latest = task;
}

static void add_task(CvViewModel *view_model, const CvRow *row, const CvEvent *event)
{
    CvTaskCard *task = g_new(CvTaskCard, 1);

    *task = (CvTaskCard){.id = event->task_id,
                         .row = row,
                         .children = g_ptr_array_new(),
                         .receipt = cv_result_new()};
    cv_log_init(&task->log, task->id ? TASK_LOG_BYTES : ROOT_LOG_BYTES);
    assign(view_model, task, event->agent);
    g_ptr_array_add(view_model->tasks, task);
    if (!task->id) {
        view_model->root = task;
        return;
    }

    CvTaskCard *parent = cv_view_model_find_task(view_model, event->start.parent_id);

    task->text = cv_clip_string(event->start.task, TASK_TEXT_BYTES);
    task->parent = parent ? parent : view_model->root;
    task->parent->live_children++;
    g_ptr_array_add(task->parent->children, task);
    g_hash_table_insert(view_model->tasks_by_id, (char *)task->id, task);
}

static void take_overview(CvViewModel *view_model, json_t *overview)
{
    const json_t *agents = json_object_get(overview, "agents");

    for (guint i = 0; i < view_model->agents->len; i++)
        ((CvAgentCard *)view_model->agents->pdata[i])->facts = NULL;
    for (size_t i = 0; i < json_array_size(agents); i++) {
        const json_t *facts = json_array_get(agents, i);

        agent_named(view_model, cv_json_get_text(facts, "name"))->facts = facts;
    }
    json_decref(view_model->overview);
    view_model->overview = json_incref(overview);
}

static void open_question(CvViewModel *view_model, CvTaskCard *asker, json_t *details)
{
    CvOpenQuestion *question = g_new(CvOpenQuestion, 1);

    *question =
        (CvOpenQuestion){asker, json_incref(details), cv_json_get_integer(details, "question", 0)};
    asker->open_questions++;
    g_queue_push_tail(&view_model->questions, question);
}

void cv_view_model_close_question(CvViewModel *view_model, int64_t number)
{
    for (GList *link = view_model->questions.head; link; link = link->next) {
        CvOpenQuestion *question = link->data;

        if (question->number == number) {
            question->asker->open_questions--;
            g_queue_delete_link(&view_model->questions, link);
            free_question(question);
            return;
        }
    }
}

/* Takes `receipt`. */
static void set_receipt(CvTaskCard *task, CvResult *receipt)
{
    cv_result_unref(task->receipt);
    task->receipt = receipt;
}

static void follow_receipt(CvTaskCard *task, const CvEvent *event)
{
    bool is_open = !cv_status_is_final(task->receipt->status);

    if (event->type == CV_EVENT_TASK_FINISHED || event->type == CV_EVENT_TURN_ENDED)
        set_receipt(task, cv_result_without_output(event->result));
    else if (!is_open && cv_task_card_is_live(task))
        set_receipt(task, cv_result_new());
    else if (is_open && event->type == CV_EVENT_TOOL_DENIED)
        g_ptr_array_add(task->receipt->denials, cv_denial_ref(event->denial));
    else if (is_open && event->type == CV_EVENT_FILE_CHANGED)
        g_ptr_array_add(task->receipt->changed_files, g_strdup(event->note));
}

static void follow_phase(CvTaskCard *task, const CvEvent *event)
{
    const CvMessage *message = event->type == CV_EVENT_MESSAGE ? event->message : NULL;
    bool is_reply = message && message->role == CV_ROLE_ASSISTANT;

    if (event->type == CV_EVENT_TEXT)
        task->phase = CV_TASK_PHASE_WRITING;
    else if (event->type == CV_EVENT_INTERRUPTED || (is_reply && message->call_count == 0))
        task->phase = CV_TASK_PHASE_ANSWERED;
    else if (message || event->type == CV_EVENT_REQUEST || event->type == CV_EVENT_TOOL_CALL)
        task->phase = CV_TASK_PHASE_THINKING;
}

static void follow_inbox(CvTaskCard *task, const CvEvent *event)
{
    bool is_read = event->type == CV_EVENT_MESSAGE && event->message->role == CV_ROLE_USER &&
                   !event->message->is_implicit;

    if (is_read || event->type == CV_EVENT_POSTED || event->type == CV_EVENT_ENDING)
        g_clear_pointer(&task->unread, g_free);
    if (event->type == CV_EVENT_POSTED)
        task->unread = cv_text_one_line(event->note, UNREAD_CHARACTERS);
}

static void follow_life(CvTaskCard *task, bool was_live)
{
    CvTaskCard *parent = task->parent;
    bool is_live = cv_task_card_is_live(task);

    if (!parent || is_live == was_live)
        return;

    bool is_awaited = task->awaited_in > 0 && task->awaited_in == parent->wait.number;

    task->is_reported = false;
    if (is_live) {
        parent->live_children++;
        parent->wait.ended -= is_awaited;
    } else {
        parent->live_children--;
        parent->wait.ended += is_awaited;
    }
}

static void follow_rest(CvViewModel *view_model, CvTaskCard *task, const CvEvent *event)
{
    if (event->type == CV_EVENT_USAGE) {
        cv_usage_add(&task->agent->usage, &event->usage.request);
        task->agent->context = event->usage.context;
    } else if (event->type == CV_EVENT_COMPACTION) {
        task->agent->context = event->compaction.context;
    } else if (event->type == CV_EVENT_AGENT_SWITCHED) {
        assign(view_model, task, event->agent);
    } else if (event->type == CV_EVENT_TASK_REPORTED) {
        task->is_reported = true;
    } else if (event->type == CV_EVENT_OVERVIEW) {
        take_overview(view_model, event->details);
    } else if (event->type == CV_EVENT_QUESTION && !event->is_history) {
        open_question(view_model, task, event->details);
    } else if (event->type == CV_EVENT_QUESTION_CLOSED) {
        cv_view_model_close_question(view_model,
                                     cv_json_get_integer(event->details, "question", 0));
    }
}

CvTaskCard *cv_view_model_apply(CvViewModel *view_model, const CvEvent *event)
{
    const CvRow *known = cv_task_table_find(&view_model->table, event->task_id);
    bool was_live = !known || !cv_status_is_final(known->status);
    const CvRow *row = cv_task_table_apply(&view_model->table, event);

    if (!known)
        add_task(view_model, row, event);

    CvTaskCard *task = view_model->tasks->pdata[row->number];

    follow_phase(task, event);
    /* A delta changes nothing else, and one arrives for every token, so return early. */
    if (event->number == 0)
        return task;
    follow_life(task, was_live);
    follow_inbox(task, event);
    follow_receipt(task, event);
    follow_rest(view_model, task, event);
    return task;
}

CvTaskCard *cv_view_model_find_task(const CvViewModel *view_model, const char *id)
{
    return id ? g_hash_table_lookup(view_model->tasks_by_id, id) : NULL;
}

static void add_descendants(GPtrArray *tree, const CvTaskCard *task)
{
    for (guint i = 0; i < task->children->len; i++) {
        CvTaskCard *child = task->children->pdata[i];

        child->position = (int)tree->len;
        g_ptr_array_add(tree, child);
        add_descendants(tree, child);
    }
}

const GPtrArray *cv_view_model_tree(CvViewModel *view_model)
{
    if (view_model->tree->len + 1 < view_model->tasks->len) {
        g_ptr_array_set_size(view_model->tree, 0);
        add_descendants(view_model->tree, view_model->root);
    }
    return view_model->tree;
}

size_t cv_view_model_live_tasks(const CvViewModel *view_model)
{
    const size_t *counts = view_model->table.counts;

    return counts[CV_STATUS_QUEUED] + counts[CV_STATUS_RUNNING] + counts[CV_STATUS_STOPPING];
}

bool cv_view_model_is_live(const CvViewModel *view_model)
{
    return cv_view_model_live_tasks(view_model) > 0 ||
           (view_model->root && cv_task_card_is_live(view_model->root));
}

/* The root is "queued" only before its first turn. */
bool cv_task_card_is_live(const CvTaskCard *task)
{
    CvStatus status = task->row->status;

    return !cv_status_is_final(status) && (task->id || status != CV_STATUS_QUEUED);
}

bool cv_task_card_is_asleep(const CvTaskCard *task)
{
    return task->phase == CV_TASK_PHASE_ANSWERED && task->live_children > 0;
}

static bool is_working(const CvTaskCard *task)
{
    return task->row->status != CV_STATUS_QUEUED && task->open_questions == 0 &&
           !cv_task_card_is_asleep(task);
}

CvAgentLoad cv_view_model_agent_load(const CvViewModel *view_model, const CvAgentCard *agent)
{
    CvAgentLoad load = {0};

    for (guint i = 0; i < view_model->tasks->len; i++) {
        const CvTaskCard *task = view_model->tasks->pdata[i];

        if (task->agent != agent || !cv_task_card_is_live(task))
            continue;
        load.working += is_working(task);
        if (task->row->context.tokens > load.context.tokens)
            load.context = task->row->context;
    }
    if (load.context.tokens == 0)
        load.context = agent->context;
    return load;
}
