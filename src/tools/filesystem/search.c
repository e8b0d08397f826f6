/* search_files_content. */
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "tools/filesystem/ignore.h"
#include "tools/filesystem/tools.h"
#include "tools/filesystem/walk.h"

enum {
    PREVIEW_BYTES = 200,
    PREVIEW_LEAD_BYTES = 80,
};

typedef struct {
    const char *query;
    GRegex *regex; /* NULL to look for the query as it is */
    CvIgnore *excluded;
    size_t unreadable;
    GError *error; /* the expression was too costly to match */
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

/* A binary file has no matches, and is no failure. */
static bool search_file(CvFileJob *job, Search *search, const char *path, GError **error)
{
    g_autoptr(GString) content = cv_file_job_read(job, path, error);

    if (!content)
        return false;
    if (memchr(content->str, '\0', content->len))
        return true;
    cv_file_drop_byte_order_mark(content);
    /* Before matching, or a key could be read piece by piece. */
    cv_secrets_mask_pending(job->invocation->context->secrets, content);

    g_autofree char *text = g_utf8_make_valid(content->str, (gssize)content->len);

    search_lines(job, search, path, text);
    return true;
}

static bool visit(CvFileJob *job, const CvWalkEntry *entry, void *user)
{
    Search *search = user;

    if (search->error || cv_ignore_matches(search->excluded, entry->path, entry->is_directory))
        return false;
    if (entry->is_file && !search_file(job, search, entry->path, NULL))
        search->unreadable++;
    return true;
}

static bool search_path(CvFileJob *job, Search *search, GString *notes, GError **error)
{
    if (g_file_test(job->path, G_FILE_TEST_IS_DIR))
        return cv_walk(job, visit, search, notes, error);
    return search_file(job, search, job->path, error);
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
    if (!search_path(job, &search, notes, error))
        return false;
    if (search.error) {
        g_propagate_prefixed_error(error, search.error,
                                   "The search was given up; simplify the query. ");
        return false;
    }
    if (job->output->len == 0)
        g_string_append(job->output, "No results found\n");
    g_string_append(job->output, notes->str);
    if (search.unreadable > 0)
        g_string_append_printf(job->output, "[Skipped %zu file%s: unreadable, or over 16 MiB.]",
                               search.unreadable, cv_plural(search.unreadable));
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
