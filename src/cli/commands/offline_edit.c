#include "cli/commands/offline_edit.h"

#include "cli/setup/stored_session.h"

bool cv_offline_edit_begin(CvOfflineEdit *offline_edit, const char *id, GError **error)
{
    offline_edit->records = cv_event_array_new();
    cv_session_state_init(&offline_edit->state, id);
    offline_edit->stored = cv_archive_hold(id, error);
    if (!offline_edit->stored || !cv_stored_session_read(&offline_edit->state, NULL, error))
        return false;
    offline_edit->state.is_live = false;
    return true;
}

void cv_offline_edit_add(CvOfflineEdit *offline_edit, const CvSessionStateEntry *entry,
                         CvEventType type, json_t *details)
{
    CvEvent *record = cv_event_new(type);

    record->number =
        cv_database_last_number(offline_edit->stored->reader) + offline_edit->records->len + 1;
    record->needs_sync = true;
    record->task_id = entry->id;
    record->agent = entry->agent;
    record->details = details;
    g_ptr_array_add(offline_edit->records, record);
    cv_session_state_apply(&offline_edit->state, record);
}

bool cv_offline_edit_commit(const CvOfflineEdit *offline_edit, GError **error)
{
    return cv_database_append(offline_edit->stored->writer, offline_edit->records, error);
}

void cv_offline_edit_clear(CvOfflineEdit *offline_edit)
{
    g_clear_pointer(&offline_edit->records, g_ptr_array_unref);
    cv_session_state_clear(&offline_edit->state);
    cv_archive_release(offline_edit->stored);
}
