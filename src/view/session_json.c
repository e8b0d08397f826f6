#include "view/session_json.h"

#include "view/event_json.h"
#include "view/format.h"

json_t *cv_session_json_task(const CvSessionState *state, const CvSessionStateEntry *entry,
                             const char *output)
{
    json_t *object = json_pack("{sI so so ss so}", "number", (json_int_t)entry->row->number,
                               "task_id", cv_json_text(entry->id), "parent_task_id",
                               cv_json_text(entry->parent ? entry->parent->id : NULL), "agent_name",
                               entry->agent, "task", cv_json_text(entry->task));

    if (entry->result)
        json_object_update_new(object, cv_result_fields(entry->result));
    json_object_del(object, "output");
    cv_json_set_text(object, "output", output);
    cv_json_set_text(object, "status", cv_session_state_status(state, entry));
    json_object_set_new(object, "runtime_ms",
                        json_integer((json_int_t)cv_session_state_runtime_ms(state, entry)));
    json_object_update_new(object, cv_usage_fields(&entry->row->usage));
    cv_json_set_text(object, "worker", entry->row->worker);
    if (entry->worktree)
        json_object_set(object, "worktree", entry->worktree);
    return object;
}

json_t *cv_session_json_summary(const CvSessionState *state)
{
    g_autofree char *started = cv_format_timestamp(state->first_us);
    g_autofree char *updated = cv_format_timestamp(state->last_us);
    json_t *object = json_pack("{ss ss so ss ss sO? sO? sI}", "session_id", state->session_id,
                               "status", cv_session_state_session_status(state), "title",
                               cv_json_text(cv_session_state_title(state)), "started", started,
                               "updated", updated, "team", json_object_get(state->opened, "team"),
                               "directory", json_object_get(state->opened, "directory"),
                               "task_count", (json_int_t)cv_session_state_task_count(state));

    json_object_update_new(object, cv_usage_fields(&state->table.total));
    return object;
}
