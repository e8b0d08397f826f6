#include "cli/commands/offline_edit.h"

#include "cli/setup/stored_session.h"

bool cv_amendment_begin(CvAmendment *amendment, const char *id, GError **error)
{
    amendment->records = cv_event_array_new();
    cv_ledger_init(&amendment->ledger, id);
    amendment->stored = cv_archive_hold(id, error);
    if (!amendment->stored || !cv_stored_read(&amendment->ledger, NULL, error))
        return false;
    amendment->ledger.is_live = false;
    return true;
}

void cv_amendment_add(CvAmendment *amendment, const CvLedgerEntry *entry, CvEventType type,
                      json_t *details)
{
    CvEvent *record = cv_event_new(type);

    record->number =
        cv_database_last_number(amendment->stored->reader) + amendment->records->len + 1;
    record->needs_sync = true;
    record->task_id = entry->id;
    record->agent = entry->agent;
    record->details = details;
    g_ptr_array_add(amendment->records, record);
    cv_ledger_apply(&amendment->ledger, record);
}

bool cv_amendment_commit(const CvAmendment *amendment, GError **error)
{
    return cv_database_append(amendment->stored->writer, amendment->records, error);
}

void cv_amendment_clear(CvAmendment *amendment)
{
    g_clear_pointer(&amendment->records, g_ptr_array_unref);
    cv_ledger_clear(&amendment->ledger);
    cv_archive_release(amendment->stored);
}
