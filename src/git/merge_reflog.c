#include "git/merge_reflog.h"

#include <string.h>

static const char prefix[] = "covey: merge ";
static const char separator[] = " on ";

char *cv_merge_reflog_message(const char *tip, const GPtrArray *others)
{
    GString *message = g_string_append(g_string_new(prefix), tip);

    for (guint i = 0; others && i < others->len; i++)
        g_string_append_printf(message, "%s%s", separator, (const char *)others->pdata[i]);
    return g_string_free(message, FALSE);
}

bool cv_merge_reflog_is_merge(const CvReflogEntry *entry)
{
    return g_str_has_prefix(entry->message, prefix);
}

bool cv_merge_reflog_names(const CvReflogEntry *entry, const char *commit)
{
    return cv_merge_reflog_is_merge(entry) &&
           strncmp(entry->message + strlen(prefix), commit, strcspn(commit, " ")) == 0;
}

void cv_merge_reflog_add_others(const CvReflogEntry *entry, GPtrArray *commits)
{
    g_auto(GStrv) parts = g_strsplit(entry->message, separator, -1);

    for (char **part = parts + 1; *part; part++)
        g_ptr_array_add(commits, g_strdup(*part));
}
