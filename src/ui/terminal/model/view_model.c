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

void cv_scene_init(CvScene *scene)
{
    *scene = (CvScene){.tasks = g_ptr_array_new_with_free_func(free_task),
                       .tasks_by_id = g_hash_table_new(g_str_hash, g_str_equal),
                       .tree = g_ptr_array_new(),
                       .agents = g_ptr_array_new_with_free_func(free_agent)};
    cv_board_init(&scene->board);
}

void cv_scene_clear(CvScene *scene)
{
    g_queue_clear_full(&scene->questions, free_question);
    g_ptr_array_unref(scene->agents);
    g_ptr_array_unref(scene->tree);
    g_hash_table_unref(scene->tasks_by_id);
    g_ptr_array_unref(scene->tasks);
    json_decref(scene->overview);
    cv_board_clear(&scene->board);
}

static CvAgentCard *agent_named(CvScene *scene, const char *name)
{
    for (guint i = 0; i < scene->agents->len; i++) {
        if (g_strcmp0(((CvAgentCard *)scene->agents->pdata[i])->name, name) == 0)
            return scene->agents->pdata[i];
    }

    CvAgentCard *agent = g_new(CvAgentCard, 1);

    *agent = (CvAgentCard){.name = g_strdup(name)};
    g_ptr_array_add(scene->agents, agent);
    return agent;
}

static void assign(CvScene *scene, CvTaskCard *task, const char *agent_name)
{
    task->agent = agent_named(scene, agent_name);
    task->agent->latest = task;
}

static void add_task(CvScene *scene, const CvRow *row, const CvEvent *event)
{
    CvTaskCard *task = g_new(CvTaskCard, 1);

    *task = (CvTaskCard){.id = event->task_id,
                         .row = row,
                         .children = g_ptr_array_new(),
                         .receipt = cv_result_new()};
    cv_log_init(&task->log, task->id ? TASK_LOG_BYTES : ROOT_LOG_BYTES);
    assign(scene, task, event->agent);
    g_ptr_array_add(scene->tasks, task);
    if (!task->id) {
        scene->root = task;
        return;
    }

    CvTaskCard *parent = cv_scene_find_task(scene, event->start.parent_id);

    task->text = cv_clip_string(event->start.task, TASK_TEXT_BYTES);
    task->parent = parent ? parent : scene->root;
    task->parent->live_children++;
    g_ptr_array_add(task->parent->children, task);
    g_hash_table_insert(scene->tasks_by_id, (char *)task->id, task);
}

static void take_overview(CvScene *scene, json_t *overview)
{
    const json_t *agents = json_object_get(overview, "agents");

    for (guint i = 0; i < scene->agents->len; i++)
        ((CvAgentCard *)scene->agents->pdata[i])->facts = NULL;
    for (size_t i = 0; i < json_array_size(agents); i++) {
        const json_t *facts = json_array_get(agents, i);

        agent_named(scene, cv_json_get_text(facts, "name"))->facts = facts;
    }
    json_decref(scene->overview);
    scene->overview = json_incref(overview);
}

static void open_question(CvScene *scene, CvTaskCard *asker, json_t *details)
{
    CvOpenQuestion *question = g_new(CvOpenQuestion, 1);

    *question =
        (CvOpenQuestion){asker, json_incref(details), cv_json_get_integer(details, "question", 0)};
    asker->open_questions++;
    g_queue_push_tail(&scene->questions, question);
}

void cv_scene_close_question(CvScene *scene, int64_t number)
{
    for (GList *link = scene->questions.head; link; link = link->next) {
        CvOpenQuestion *question = link->data;

        if (question->number == number) {
            question->asker->open_questions--;
            g_queue_delete_link(&scene->questions, link);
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

static void follow_pace(CvTaskCard *task, const CvEvent *event)
{
    const CvMessage *message = event->type == CV_EVENT_MESSAGE ? event->message : NULL;
    bool is_reply = message && message->role == CV_ROLE_ASSISTANT;

    if (event->type == CV_EVENT_TEXT)
        task->pace = CV_PACE_WRITING;
    else if (event->type == CV_EVENT_INTERRUPTED || (is_reply && message->call_count == 0))
        task->pace = CV_PACE_ANSWERED;
    else if (message || event->type == CV_EVENT_REQUEST || event->type == CV_EVENT_TOOL_CALL)
        task->pace = CV_PACE_THINKING;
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

static void follow_rest(CvScene *scene, CvTaskCard *task, const CvEvent *event)
{
    if (event->type == CV_EVENT_USAGE) {
        cv_usage_add(&task->agent->usage, &event->usage.request);
        task->agent->context = event->usage.context;
    } else if (event->type == CV_EVENT_COMPACTION) {
        task->agent->context = event->compaction.context;
    } else if (event->type == CV_EVENT_AGENT_SWITCHED) {
        assign(scene, task, event->agent);
    } else if (event->type == CV_EVENT_TASK_REPORTED) {
        task->is_reported = true;
    } else if (event->type == CV_EVENT_OVERVIEW) {
        take_overview(scene, event->details);
    } else if (event->type == CV_EVENT_QUESTION && !event->is_history) {
        open_question(scene, task, event->details);
    } else if (event->type == CV_EVENT_QUESTION_CLOSED) {
        cv_scene_close_question(scene, cv_json_get_integer(event->details, "question", 0));
    }
}

CvTaskCard *cv_scene_apply(CvScene *scene, const CvEvent *event)
{
    const CvRow *known = cv_board_find(&scene->board, event->task_id);
    bool was_live = !known || !cv_status_is_final(known->status);
    const CvRow *row = cv_board_apply(&scene->board, event);

    if (!known)
        add_task(scene, row, event);

    CvTaskCard *task = scene->tasks->pdata[row->number];

    follow_pace(task, event);
    /* A delta changes nothing else, and there is one for every token. */
    if (event->number == 0)
        return task;
    follow_life(task, was_live);
    follow_inbox(task, event);
    follow_receipt(task, event);
    follow_rest(scene, task, event);
    return task;
}

CvTaskCard *cv_scene_find_task(const CvScene *scene, const char *id)
{
    return id ? g_hash_table_lookup(scene->tasks_by_id, id) : NULL;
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

const GPtrArray *cv_scene_tree(CvScene *scene)
{
    if (scene->tree->len + 1 < scene->tasks->len) {
        g_ptr_array_set_size(scene->tree, 0);
        add_descendants(scene->tree, scene->root);
    }
    return scene->tree;
}

size_t cv_scene_live_tasks(const CvScene *scene)
{
    const size_t *counts = scene->board.counts;

    return counts[CV_STATUS_QUEUED] + counts[CV_STATUS_RUNNING] + counts[CV_STATUS_STOPPING];
}

bool cv_scene_is_live(const CvScene *scene)
{
    return cv_scene_live_tasks(scene) > 0 || (scene->root && cv_task_card_is_live(scene->root));
}

/* The root is "queued" only before its first turn. */
bool cv_task_card_is_live(const CvTaskCard *task)
{
    CvStatus status = task->row->status;

    return !cv_status_is_final(status) && (task->id || status != CV_STATUS_QUEUED);
}

bool cv_task_card_is_asleep(const CvTaskCard *task)
{
    return task->pace == CV_PACE_ANSWERED && task->live_children > 0;
}

static bool is_working(const CvTaskCard *task)
{
    return task->row->status != CV_STATUS_QUEUED && task->open_questions == 0 &&
           !cv_task_card_is_asleep(task);
}

CvAgentLoad cv_scene_agent_load(const CvScene *scene, const CvAgentCard *agent)
{
    CvAgentLoad load = {0};

    for (guint i = 0; i < scene->tasks->len; i++) {
        const CvTaskCard *task = scene->tasks->pdata[i];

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
