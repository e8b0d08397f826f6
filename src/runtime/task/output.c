#include "runtime/task/output.h"

#include <string.h>

enum {
    MAX_KEPT_BYTES = 1024,
    MAX_CHARACTER_BYTES = 4,
};

void cv_task_evict_output(CvTask *task, uint64_t record)
{
    size_t length = strlen(task->result->output);

    if (length <= MAX_KEPT_BYTES || cv_journal_has_failed(task->tree->journal))
        return;

    g_autoptr(CvResult) whole = task->result;

    task->result = cv_result_without_output(whole);
    task->stored_output.record = record;
    task->stored_output.length = length;
}

/* Returns NULL if the output has been evicted to the store. */
static const char *text_in_memory(const CvTask *task)
{
    return cv_status_is_final(task->status) ? task->result->output
                                            : cv_transcript_all(&task->transcript);
}

size_t cv_task_output_length(const CvTask *task)
{
    return text_in_memory(task) ? strlen(text_in_memory(task)) : task->stored_output.length;
}

char *cv_task_read_output(const CvTask *task, size_t length)
{
    size_t limit = MIN(length, cv_task_output_length(task)) + MAX_CHARACTER_BYTES;
    const char *kept = text_in_memory(task);
    char *text =
        kept ? g_strndup(kept, strnlen(kept, limit))
             : cv_database_read_text(task->tree->stored_output, task->stored_output.record, limit);
    const char *end = NULL;

    if (!text)
        return g_strdup("<covey could not read this output back from the session's file>");
    g_utf8_validate(text, -1, &end);
    text[end - text] = '\0';
    return text;
}
