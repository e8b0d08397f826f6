#include "git/reflog.h"

#include <string.h>

static void clear_entry(void *data)
{
    CvReflogEntry *entry = data;

    g_free(entry->commit);
    g_free(entry->message);
}

GArray *cv_reflog_read(CvGit *git, const char *top, const char *reference)
{
    g_autoptr(GPtrArray) items =
        cv_git_list(git, top,
                    CV_WORDS("log", "--walk-reflogs", "--no-show-signature", "--ignore-missing",
                             "-z", "--format=%H%x00%gs", reference, "--"));
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(CvReflogEntry));

    g_array_set_clear_func(entries, clear_entry);
    for (guint i = 0; i + 1 < items->len; i += 2) {
        CvReflogEntry entry = {g_strdup(items->pdata[i]), g_strdup(items->pdata[i + 1])};

        g_array_append_val(entries, entry);
    }
    return entries;
}

bool cv_reflog_is_checkout(const CvReflogEntry *entry)
{
    return g_str_has_prefix(entry->message, "checkout: ");
}

bool cv_reflog_found_by_checkout(const GArray *entries, const char *commit)
{
    for (guint i = entries->len; i > 0; i--) {
        const CvReflogEntry *entry = &g_array_index(entries, CvReflogEntry, i - 1);

        if (strcmp(entry->commit, commit) == 0)
            return cv_reflog_is_checkout(entry);
    }
    return false;
}
