#include "runtime/call/approval_facts.h"

#include <sys/stat.h>

#include <string.h>

#include "base/file.h"

enum {
    /* A question is stored, and may have to fit in one message from a worker. */
    MAX_OLD_TEXT_BYTES = 256 * 1024,
    MAX_READ_BYTES = 1024 * 1024,
};

static bool may_be_stored(const CvPolicy *policy, const CvAction *action)
{
    CvFileUse file = {action->paths[0], CV_USE_READ};
    CvDecision decision = cv_policy_decide_file(policy, action->directory, &file);

    return decision.verdict == CV_VERDICT_ALLOW || decision.guard == CV_GUARD_OUTSIDE;
}

static void add_old_file(json_t *facts, const CvPolicy *policy, const CvAction *action)
{
    const char *path = action->paths->resolved;
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;

    g_autoptr(GString) old = status.st_size <= MAX_OLD_TEXT_BYTES && may_be_stored(policy, action)
                                 ? cv_file_read(path, MAX_READ_BYTES, NULL)
                                 : NULL;

    if (old)
        cv_file_drop_byte_order_mark(old);
    if (old && g_utf8_validate_len(old->str, old->len, NULL))
        cv_json_set_text(facts, "old_text", old->str);
    else
        json_object_set_new(facts, "old_bytes", json_integer(status.st_size));
}

json_t *cv_approval_facts_find(const CvPolicy *policy, const CvAction *action)
{
    json_t *facts = json_object();
    g_autoptr(json_t) targets = json_array();

    for (size_t i = 0; i < action->path_count; i++) {
        if (strcmp(action->paths[i].spelled, action->paths[i].resolved) != 0)
            json_array_append_new(targets, cv_json_text(action->paths[i].resolved));
    }
    if (json_array_size(targets) > 0)
        json_object_set(facts, "leads_to", targets);
    if (action->path_count > 0 && strcmp(action->tool, "write_file") == 0)
        add_old_file(facts, policy, action);
    return facts;
}
