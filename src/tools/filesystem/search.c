/* search_files_content. */
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "tools/filesystem/encoding.h"
#include "tools/filesystem/ignore.h"
#include "tools/filesystem/skipped.h"
#include "tools/filesystem/tools.h"
#include "tools/filesystem/view.h"
#include "tools/filesystem/walk.h"

enum {
    PREVIEW_BYTES = 200,
    PREVIEW_LEAD_BYTES = 80,
};

typedef struct {
    const char *query;
    GRegex *regex; /* NULL to look for the query as it is */
    CvIgnore *excluded;
    CvSkipped links;
    CvSkipped binaries;
    CvSkipped foreign; /* in an encoding that may spell the query otherwise */
    CvSkipped unreadable;
    GError *error; /* set if the expression was too costly to match */
} Search;

/* Returns the offset of the first match in `line`, or -1. */
static int find_match(Search *search, const char *line)
{
    g_autoptr(GMatchInfo) match = NULL;
    int start = -1;

    if (!search->regex) {
        const char *found = strstr(line, search->query);

        return found ? (int)(found - line) : -1;
    }
    if (g_regex_match_full(search->regex, line, -1, 0, 0, &match, &search->error))
        g_match_info_fetch_pos(match, 0, &start, NULL);
    return start;
}

static void add_match(CvFileJob *job, const char *path, size_t number, const char *line, int offset)
{
    size_t length = strlen(line);
    size_t start = length > PREVIEW_BYTES && offset > PREVIEW_LEAD_BYTES
                       ? cv_text_fit(line, length, (size_t)offset - PREVIEW_LEAD_BYTES)
                       : 0;
    size_t shown = cv_text_fit(line + start, length - start, PREVIEW_BYTES);

    g_string_append_printf(job->output, "%s:%zu:%d: %s%.*s%s\n", cv_file_job_name(job, path),
                           number, offset + 1, start > 0 ? "…" : "", (int)shown, line + start,
                           start + shown < length ? "…" : "");
}

static void search_lines(CvFileJob *job, Search *search, const char *path, char *text)
{
    for (size_t number = 1; text && *text && !search->error && !cv_file_job_is_full(job);
         number++) {
        char *line = strsep(&text, "\n");

        if (g_str_has_suffix(line, "\r"))
            line[strlen(line) - 1] = '\0';

        int offset = find_match(search, line);

        if (offset >= 0)
            add_match(job, path, number, line, offset);
    }
}

static bool search_file(CvFileJob *job, Search *search, const char *path, GError **error)
{
    g_autoptr(GString) content = cv_file_job_read(job, path, error);

    if (!content)
        return false;
    cv_encoding_decode(content);
    if (memchr(content->str, '\0', content->len)) {
        cv_skipped_add(&search->binaries, cv_file_job_name(job, path));
        return true;
    }
    if (!g_str_is_ascii(search->query) && !g_utf8_validate_len(content->str, content->len, NULL))
        cv_skipped_add(&search->foreign, cv_file_job_name(job, path));
    if (search->regex || strstr(content->str, search->query)) {
        g_auto(CvView) view = cv_view_of(job->invocation, content);
        g_autoptr(GString) text = cv_view_text(&view, 0, content->len);

        search_lines(job, search, path, text->str);
    }
    return true;
}

static bool visit(CvFileJob *job, const CvWalkEntry *entry, void *user)
{
    Search *search = user;
    const char *name = cv_file_job_name(job, entry->path);

    if (search->error || cv_ignore_matches(search->excluded, entry->path, entry->is_directory))
        return false;
    if (entry->is_link)
        cv_skipped_add(&search->links, name);
    else if (entry->is_file && !search_file(job, search, entry->path, NULL))
        cv_skipped_add(&search->unreadable, name);
    return true;
}

static bool search_path(CvFileJob *job, Search *search, GString *notes, GError **error)
{
    bool is_directory = g_file_test(job->path, G_FILE_TEST_IS_DIR);
    bool has_searched = is_directory ? cv_walk(job, visit, search, notes, error)
                                     : search_file(job, search, job->path, error);

    if (!is_directory && cv_file_job_is_full(job))
        g_string_append(notes, "[There is more: ask again with a narrower query.]\n");
    cv_skipped_report(&search->links, notes, "link", "that you can search by name");
    cv_skipped_report(&search->binaries, notes, "file", "of binary data");
    cv_skipped_report(&search->foreign, notes, "file", "in part, where the text is not UTF-8");
    cv_skipped_report(&search->unreadable, notes, "file", "over 16 MiB or unreadable");
    return has_searched;
}

static CvIgnore *read_exclusions(const CvFileJob *job)
{
    const json_t *patterns = json_object_get(job->arguments, "excludePatterns");
    g_autoptr(GString) lines = g_string_new(NULL);

    for (size_t i = 0; i < json_array_size(patterns); i++)
        g_string_append_printf(lines, "%s\n", json_string_value(json_array_get(patterns, i)));
    return cv_ignore_new(NULL, job->path, lines->str);
}

static bool search_files_content(CvFileJob *job, GError **error)
{
    const char *query = cv_json_get_text(job->arguments, "query");
    bool is_regex = json_is_true(json_object_get(job->arguments, "is_regex"));
    g_autoptr(GRegex) regex = is_regex ? g_regex_new(query, 0, 0, error) : NULL;
    g_autoptr(CvIgnore) excluded = read_exclusions(job);
    g_autoptr(GString) notes = g_string_new(NULL);
    Search search = {.query = query, .regex = regex, .excluded = excluded};

    if (is_regex && !regex)
        return false;
    if (!*query)
        return cv_fail(error, "query must not be empty");
    if (strchr(query, '\n'))
        return cv_fail(error, "query must be one line, as each line is searched by itself");
    if (!search_path(job, &search, notes, error))
        return false;
    if (search.error) {
        g_propagate_prefixed_error(error, search.error,
                                   "The search was given up; simplify the query. ");
        return false;
    }
    if (job->output->len == 0)
        g_string_append(job->output, "No results found\n");
    if (is_regex && g_regex_match_simple("(?<![\\\\^])\\\\n", query, 0, 0))
        g_string_append(notes, "[Each line is searched by itself, so \\n matches nothing.]\n");
    g_string_append(job->output, notes->str);
    return true;
}

static const CvParameter parameters[] = {
    {"path", CV_PARAMETER_PATH, true, .description = "The directory or file to search."},
    {"query", CV_PARAMETER_TEXT, true, .description = "What to find in a line. Case matters."},
    {"is_regex", CV_PARAMETER_BOOLEAN, .description = "Read the query as a regular expression."},
    {"excludePatterns", CV_PARAMETER_TEXT_LIST, .description = "What to skip, as in .gitignore."},
    {0},
};

const CvFileTool cv_tool_search_files_content = {
    {.name = "search_files_content",
     .description = "Find lines in text files. Each match is shown as path:line:column: text.",
     .parameters = parameters,
     CV_FILE_TOOL(CV_ACCESS_READ)},
    search_files_content,
};
