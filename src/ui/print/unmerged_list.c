#include "ui/print/unmerged_list.h"

#include <string.h>

#include "base/text.h"
#include "core/value_codec.h"

enum {
    MAX_NAMED = 5
};

static void append_line(GString *out, const char *name, const char *detail)
{
    g_autofree char *shown_name = cv_text_one_line(name, G_MAXINT);
    g_autofree char *shown_detail = cv_text_one_line(detail, G_MAXINT);

    g_string_append_printf(out, "  %s  %s\n", shown_name, shown_detail);
}

static char *name_leftovers(const json_t *worktree)
{
    const json_t *paths = json_object_get(worktree, "uncommitted");
    const json_t *commits = json_object_get(worktree, "stray_commits");
    GString *names = g_string_new(NULL);

    /* Older sessions did not record `uncommitted`, only the ignored part of it. */
    if (json_array_size(paths) == 0)
        paths = json_object_get(worktree, "ignored");

    size_t count = json_array_size(paths) + json_array_size(commits);

    for (size_t i = 0; i < MIN(count, MAX_NAMED); i++) {
        const char *path = json_string_value(json_array_get(paths, i));

        g_string_append(names, i > 0 ? ", " : "");
        if (path)
            g_string_append(names, strcmp(path, "./") == 0 ? "any changes in it" : path);
        else
            g_string_append_printf(
                names, "commit %.12s",
                json_string_value(json_array_get(commits, i - json_array_size(paths))));
    }
    if (count > MAX_NAMED)
        g_string_append_printf(names, " and %zu more", count - MAX_NAMED);
    return g_string_free(names, FALSE);
}

static void append_remote(GString *out, const json_t *lines)
{
    for (size_t i = 0; i < json_array_size(lines); i++) {
        g_autofree char *shown =
            cv_text_one_line(json_string_value(json_array_get(lines, i)), G_MAXINT);

        g_string_append_printf(out, "  %s\n", shown);
    }
}

static void append_section(GString *out, const char *heading, const GString *lines)
{
    if (lines->len > 0)
        g_string_append_printf(out, "\n%s\n%s", heading, lines->str);
}

char *cv_unmerged_list_format(const CvTaskTable *table, CvSiftFn sift)
{
    g_autoptr(json_t) worktrees = json_copy(table->worktrees);
    g_autoptr(GString) branches = g_string_new(NULL);
    g_autoptr(GString) folders = g_string_new(NULL);
    GString *text = g_string_new(NULL);
    const char *branch = NULL;
    json_t *worktree = NULL;

    sift(worktrees);
    json_object_foreach (worktrees, branch, worktree) {
        const char *diffstat = cv_json_get_text(worktree, "diffstat");
        g_autofree char *leftovers = name_leftovers(worktree);

        if (diffstat)
            append_line(branches, branch, diffstat);
        else if (*leftovers && !cv_json_text_is(worktree, "state", "merged"))
            append_line(branches, branch, "only in its folder, below");
        if (*leftovers)
            append_line(folders, cv_member_text(worktree, "path"), leftovers);
        append_remote(folders, json_object_get(worktree, "remote_leftovers"));
    }
    append_section(text, "Not merged, and kept on these git branches:", branches);
    append_section(text, "Not merged, as git did not take it, and kept in these folders:", folders);
    return g_string_free(text, FALSE);
}
