#include "tools/worktree/merge_reflog.h"

#include <string.h>

static const char prefix[] = "covey: merge ";

char *cv_merge_reflog_message(const char *tip)
{
    return g_strconcat(prefix, tip, NULL);
}

const char *cv_merge_reflog_tip(const CvReflogEntry *entry)
{
    return g_str_has_prefix(entry->message, prefix) ? entry->message + strlen(prefix) : NULL;
}
