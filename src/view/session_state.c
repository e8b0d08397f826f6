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

void cv_session_state_init(CvSessionState *ledger, const char *session_id)
{
    *ledger = (CvSessionState){.session_id = g_intern_string(session_id),
                               .entries = g_ptr_array_new_with_free_func(free_entry)};
    cv_task_table_init(&ledger->board);
}

static void replace(json_t **kept, json_t *value)
{
    json_decref(*kept);
    *kept = json_incref(value);
}

static CvSessionStateEntry *add_entry(CvSessionState *ledger, const CvRow *row,
                                      const CvEvent *event)
{
    CvSessionStateEntry *entry = g_new(CvSessionStateEntry, 1);

    *entry = (CvSessionStateEntry){.id = event->task_id, .row = row};
    if (event->type == CV_EVENT_TASK_STARTED) {
        const CvRow *above = cv_task_table_find(&ledger->board, event->start.parent_id);

        entry->parent = ledger->entries->pdata[above->number];
        entry->task = g_strdup(event->start.task);
    } else {
        ledger->first_us = event->time_us;
    }
    g_ptr_array_add(ledger->entries, entry);
    return entry;
}

const CvSessionStateEntry *cv_session_state_apply(CvSessionState *ledger, const CvEvent *event)
{
    const CvRow *row = cv_task_table_apply(&ledger->board, event);
    CvSessionStateEntry *entry = row->number < ledger->entries->len
                                     ? ledger->entries->pdata[row->number]
                                     : add_entry(ledger, row, event);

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
        replace(&ledger->opening, event->details);
    } else if (event->type == CV_EVENT_POSTED && !entry->task) {
        entry->task = g_strdup(event->note);
    }
    entry->agent = event->agent;
    ledger->last_us = event->time_us;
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

const CvSessionStateEntry *cv_session_state_find(const CvSessionState *ledger, const char *name,
                                                 GError **error)
{
    for (guint i = 0; i < ledger->entries->len; i++) {
        if (cv_session_state_entry_is(ledger->entries->pdata[i], name))
            return ledger->entries->pdata[i];
    }
    cv_fail(error, "session %s has no task '%s'; 'covey tasks list' shows their numbers",
            ledger->session_id, name);
    return NULL;
}

GPtrArray *cv_session_state_find_all(const CvSessionState *ledger, const char *const *names,
                                     GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();

    for (; *names; names++) {
        const CvSessionStateEntry *entry = cv_session_state_find(ledger, *names, error);

        if (!entry)
            return NULL;
        g_ptr_array_add(entries, (void *)entry);
    }
    return g_steal_pointer(&entries);
}

/* Whether it has work with no result. The root is "queued" only before its first turn. */
static bool is_open(const CvSessionStateEntry *entry)
{
    return !entry->result && (entry->id || entry->row->status != CV_STATUS_QUEUED);
}

bool cv_session_state_is_at_work(const CvSessionState *ledger, const CvSessionStateEntry *entry)
{
    return ledger->is_live && is_open(entry);
}

static bool was_suspended(const CvSessionStateEntry *entry)
{
    while (entry->parent && json_is_true(json_object_get(entry->ending, "by_parent")))
        entry = entry->parent;
    return json_is_true(json_object_get(entry->ending, "is_suspended"));
}

bool cv_session_state_is_interrupted(const CvSessionState *ledger, const CvSessionStateEntry *entry)
{
    if (cv_session_state_is_at_work(ledger, entry))
        return false;
    return entry->ending ? was_suspended(entry) : is_open(entry);
}

const char *cv_session_state_status(const CvSessionState *ledger, const CvSessionStateEntry *entry)
{
    if (cv_session_state_is_interrupted(ledger, entry))
        return "interrupted";
    if (entry->result || cv_session_state_is_at_work(ledger, entry))
        return cv_status_name(entry->row->status);
    if (!entry->ending)
        return "idle";
    /* Its process died as it was ending, and resuming will only record the end. */
    return cv_status_name(json_object_get(entry->ending, "error") ? CV_STATUS_FAILED
                                                                  : CV_STATUS_STOPPED);
}

uint64_t cv_session_state_runtime_ms(const CvSessionState *ledger, const CvSessionStateEntry *entry)
{
    const CvRow *row = entry->row;

    return ledger->is_live ? cv_row_runtime_ms(row) : cv_row_runtime_until_ms(row, row->last_us);
}

void cv_session_state_clear(CvSessionState *ledger)
{
    if (!ledger->entries)
        return;
    cv_task_table_clear(&ledger->board);
    g_clear_pointer(&ledger->entries, g_ptr_array_unref);
    json_decref(ledger->opening);
}
