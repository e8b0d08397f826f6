#include "view/session_state.h"

#include <string.h>

static void free_entry(void *data)
{
    CvSessionStateEntry *entry = data;

    g_free(entry->task);
    g_clear_pointer(&entry->result, cv_result_unref);
    json_decref(entry->ending);
    json_decref(entry->worktree);
    g_free(entry);
}

void cv_session_state_init(CvSessionState *state, const char *session_id)
{
    *state = (CvSessionState){.session_id = g_intern_string(session_id),
                              .entries = g_ptr_array_new_with_free_func(free_entry)};
    cv_task_table_init(&state->table);
}

static void replace(json_t **kept, json_t *value)
{
    json_decref(*kept);
    *kept = json_incref(value);
}

static CvSessionStateEntry *add_entry(CvSessionState *state, const CvRow *row, const CvEvent *event)
{
    CvSessionStateEntry *entry = g_new(CvSessionStateEntry, 1);

    *entry = (CvSessionStateEntry){.id = event->task_id, .row = row};
    if (event->type == CV_EVENT_TASK_STARTED) {
        const CvRow *above = cv_task_table_find(&state->table, event->start.parent_id);

        entry->parent = state->entries->pdata[above->number];
        entry->task = g_strdup(event->start.task);
    } else {
        state->first_us = event->time_us;
    }
    g_ptr_array_add(state->entries, entry);
    return entry;
}

const CvSessionStateEntry *cv_session_state_apply(CvSessionState *state, const CvEvent *event)
{
    const CvRow *row = cv_task_table_apply(&state->table, event);
    CvSessionStateEntry *entry = row->number < state->entries->len
                                     ? state->entries->pdata[row->number]
                                     : add_entry(state, row, event);

    if (event->type == CV_EVENT_TURN_STARTED ||
        (event->type == CV_EVENT_TASK_STATUS && event->status == CV_STATUS_QUEUED)) {
        g_clear_pointer(&entry->result, cv_result_unref);
        replace(&entry->ending, NULL);
    } else if (cv_event_kinds[event->type].payload == CV_PAYLOAD_RESULT) {
        g_clear_pointer(&entry->result, cv_result_unref);
        entry->result = cv_result_ref(event->result);
    } else if (event->type == CV_EVENT_ENDING) {
        replace(&entry->ending, event->details);
    } else if (event->type == CV_EVENT_WORKTREE) {
        replace(&entry->worktree, event->details);
    } else if (event->type == CV_EVENT_SESSION_OPENED) {
        replace(&state->opened, event->details);
    } else if (event->type == CV_EVENT_POSTED && !entry->task) {
        entry->task = g_strdup(event->note);
    }
    entry->agent = event->agent;
    state->last_us = event->time_us;
    return entry;
}

bool cv_session_state_entry_is(const CvSessionStateEntry *entry, const char *name)
{
    const char *digits = name[0] == '#' ? name + 1 : name;
    guint64 number = 0;

    if (!entry->id)
        return strcmp(name, "root") == 0;
    if (strcmp(name, entry->id) == 0)
        return true;
    return g_ascii_string_to_unsigned(digits, 10, 1, G_MAXINT, &number, NULL) &&
           number == entry->row->number;
}

const CvSessionStateEntry *cv_session_state_find(const CvSessionState *state, const char *name,
                                                 GError **error)
{
    for (guint i = 0; i < state->entries->len; i++) {
        if (cv_session_state_entry_is(state->entries->pdata[i], name))
            return state->entries->pdata[i];
    }
    cv_fail(error, "session %s has no task '%s'; 'covey tasks list' shows their numbers",
            state->session_id, name);
    return NULL;
}

GPtrArray *cv_session_state_find_all(const CvSessionState *state, const char *const *names,
                                     GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();

    for (; *names; names++) {
        const CvSessionStateEntry *entry = cv_session_state_find(state, *names, error);

        if (!entry)
            return NULL;
        g_ptr_array_add(entries, (void *)entry);
    }
    return g_steal_pointer(&entries);
}

/* Returns whether the entry has work with no result. Only a root with no turn yet is "queued". */
static bool is_open(const CvSessionStateEntry *entry)
{
    return !entry->result && (entry->id || entry->row->status != CV_STATUS_QUEUED);
}

bool cv_session_state_is_at_work(const CvSessionState *state, const CvSessionStateEntry *entry)
{
    return state->is_live && is_open(entry);
}

static bool was_suspended(const CvSessionStateEntry *entry)
{
    while (entry->parent && json_is_true(json_object_get(entry->ending, "by_parent")))
        entry = entry->parent;
    return json_is_true(json_object_get(entry->ending, "is_suspended"));
}

bool cv_session_state_is_interrupted(const CvSessionState *state, const CvSessionStateEntry *entry)
{
    if (cv_session_state_is_at_work(state, entry))
        return false;
    return entry->ending ? was_suspended(entry) : is_open(entry);
}

const char *cv_session_state_status(const CvSessionState *state, const CvSessionStateEntry *entry)
{
    if (cv_session_state_is_interrupted(state, entry))
        return "interrupted";
    if (entry->result || cv_session_state_is_at_work(state, entry))
        return cv_status_name(entry->row->status);
    if (!entry->ending)
        return "idle";
    /* The process died as the task was ending, and resuming will only record the end. */
    return cv_status_name(json_object_get(entry->ending, "error") ? CV_STATUS_FAILED
                                                                  : CV_STATUS_STOPPED);
}

uint64_t cv_session_state_runtime_ms(const CvSessionState *state, const CvSessionStateEntry *entry)
{
    const CvRow *row = entry->row;

    return state->is_live ? cv_row_runtime_ms(row) : cv_row_runtime_until_ms(row, row->last_us);
}

const char *cv_session_state_session_status(const CvSessionState *state)
{
    if (state->is_live)
        return "running";
    return state->entries->len > 0 ? cv_session_state_status(state, state->entries->pdata[0])
                                   : "idle";
}

const char *cv_session_state_title(const CvSessionState *state)
{
    for (guint i = 0; i < state->entries->len; i++) {
        const CvSessionStateEntry *entry = state->entries->pdata[i];

        if (entry->task)
            return entry->task;
    }
    return "";
}

size_t cv_session_state_task_count(const CvSessionState *state)
{
    return MAX(state->entries->len, 1) - 1;
}

char *cv_session_state_entry_label(const CvSessionStateEntry *entry)
{
    return entry->id ? g_strdup_printf("#%zu %s", entry->row->number, entry->row->agent)
                     : g_strdup("root");
}

void cv_session_state_clear(CvSessionState *state)
{
    if (!state->entries)
        return;
    cv_task_table_clear(&state->table);
    g_clear_pointer(&state->entries, g_ptr_array_unref);
    json_decref(state->opened);
}
