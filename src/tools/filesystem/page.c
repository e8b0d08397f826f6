#include "tools/filesystem/page.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/redaction.h"
#include "base/text.h"
#include "tools/filesystem/encoding.h"
#include "tools/filesystem/versions.h"
#include "tools/filesystem/view.h"
#include "tools/json_fit.h"

enum {
    MARGIN_BYTES = CV_LONGEST_CREDENTIAL_BYTES,
    LONGEST_MARK_BYTES = 3,
};

/* The bytes of a page, with enough on either side to find a secret that crosses its edge. */
typedef struct {
    GString *bytes;
    size_t dropped; /* how many bytes of the text precede `bytes` */
    size_t start;   /* of the page, in `bytes` */
} Window;

static void read_more(FILE *stream, GString *bytes, size_t count)
{
    size_t length = bytes->len;

    g_string_set_size(bytes, length + count);
    g_string_truncate(bytes, length + fread(bytes->str + length, 1, count, stream));
}

/* Moves the start past `lines` newlines and then `columns` bytes, or as far as the file or that
 * line goes. Returns whether it got there. */
static bool skip(const CvFileJob *job, FILE *stream, Window *window, int64_t lines, int64_t columns)
{
    for (; (lines > 0 || columns > 0) && !job->is_cancelled; window->start++) {
        if (window->start == window->bytes->len) {
            size_t excess = window->start - MIN(window->start, MARGIN_BYTES);

            g_string_erase(window->bytes, 0, (gssize)excess);
            window->dropped += excess;
            window->start -= excess;
            read_more(stream, window->bytes, MARGIN_BYTES);
        }

        bool is_newline = window->bytes->str[window->start] == '\n';

        if (window->start == window->bytes->len || (is_newline && lines == 0))
            return false;
        columns -= lines == 0;
        lines -= is_newline;
    }
    return true;
}

static size_t end_of_lines(const Window *window, int64_t count)
{
    const GString *bytes = window->bytes;
    size_t end = window->start;

    for (int64_t lines = 0; end < bytes->len && (count == 0 || lines < count);)
        lines += bytes->str[end++] == '\n';
    return end;
}

/* Masking, repair and escaping each change the length, so the text is measured after them. Moves
 * `end` back until the text fits, to the end of a line if possible. Returns the owned text. */
static GString *fit(const CvView *view, size_t start, size_t *end, CvPageRange range)
{
    const char *bytes = view->bytes->str;

    for (size_t room = range.max_bytes;;) {
        if (*end - start > room) {
            const char *newline = memrchr(bytes + start, '\n', room);

            *end = newline ? (size_t)(newline + 1 - bytes) : start + room;

            const CvSpan *span = cv_spans_overlapping(view->hidden, *end, *end + 1);

            if (span)
                *end = MAX(span->start, start + MIN(room, 1));
            else
                *end = start + cv_text_fit(bytes + start, view->bytes->len - start, *end - start);
        }

        g_autoptr(GString) text = cv_view_text(view, start, *end);
        size_t size = range.is_for_json ? cv_json_escaped_size(text->str) : text->len;

        if (size <= range.max_bytes)
            return g_steal_pointer(&text);
        room = (*end - start) * range.max_bytes / size;
    }
}

static void append_how_to_go_on(GString *page, CvPageRange range, const char *bytes, size_t length)
{
    int64_t line = range.first_line;

    for (size_t i = 0; i < length; i++)
        line += bytes[i] == '\n';
    g_string_append_printf(page, "%s[The file goes on: call read_file with line=%" PRId64,
                           line == range.first_line ? "\n" : "", line);
    if (line == range.first_line)
        g_string_append_printf(page, " and column=%" PRId64, range.first_column + (int64_t)length);
    g_string_append(page, ".]");
}

static void note_masked_lines(const CvFileJob *job, const CvView *view, size_t start, size_t end)
{
    const char *bytes = view->bytes->str;

    for (const CvSpan *span;
         start < end && (span = cv_spans_overlapping(view->hidden, start, end));) {
        size_t at = MAX(span->start, start);
        const char *before = memrchr(bytes + start, '\n', at - start);
        const char *after = memchr(bytes + at, '\n', end - at);
        size_t line_end = after ? (size_t)(after - bytes) : end;
        g_autoptr(GString) line =
            cv_view_text(view, before ? (size_t)(before + 1 - bytes) : start, line_end);

        cv_version_note_masked_line(job->invocation, line->str);
        start = line_end + 1;
    }
}

static char *make_page(const CvFileJob *job, const char *path, Window *window, CvPageRange range,
                       GError **error)
{
    const GString *bytes = window->bytes;
    size_t wanted = end_of_lines(window, range.max_lines);
    size_t end = wanted;
    size_t start = window->start;
    g_auto(CvView) view = cv_view_of(job->invocation, bytes);

    /* A column that the model chose may be inside a character. */
    if (!cv_spans_overlapping(view.hidden, start, start + 1))
        start = cv_text_fit(bytes->str, bytes->len, start);
    range.first_column -= (int64_t)(window->start - start);
    if (memchr(bytes->str + start, '\0', MIN(wanted - start, range.max_bytes))) {
        cv_fail(error, "cannot read %s as text: it is binary", cv_file_job_name(job, path));
        return NULL;
    }

    GString *page = fit(&view, start, &end, range);

    note_masked_lines(job, &view, start, end);
    if (end < wanted)
        append_how_to_go_on(page, range, bytes->str + start, end - start);
    cv_version_note_range(job->invocation, path, window->dropped + start,
                          end == bytes->len ? CV_ALL_BYTES : window->dropped + end);
    return g_string_free(page, FALSE);
}

static char *read_page(const CvFileJob *job, const char *path, CvPageRange range, GError **error)
{
    const char *name = cv_file_job_name(job, path);
    g_autoptr(FILE) stream = cv_file_job_open(job, path, error);
    g_autoptr(GString) bytes = g_string_new(NULL);
    Window window = {.bytes = bytes};

    if (!stream)
        return NULL;
    read_more(stream, bytes, LONGEST_MARK_BYTES);
    /* UTF-16 is converted whole. */
    if (cv_encoding_of(bytes)->charset)
        read_more(stream, bytes, CV_MAX_WHOLE_FILE_BYTES);
    if (bytes->len > CV_MAX_WHOLE_FILE_BYTES) {
        cv_fail(error, "cannot read %s: it is UTF-16, and larger than 16 MiB", name);
        return NULL;
    }
    cv_encoding_decode(bytes);

    bool has_line = skip(job, stream, &window, range.first_line - 1, 0);
    bool has_column = skip(job, stream, &window, 0, range.first_column - 1);

    read_more(stream, bytes, range.max_bytes + MARGIN_BYTES);
    if (ferror(stream))
        cv_fail_errno(error, "read", name);
    else if (has_line && !has_column)
        cv_fail(error, "line %" PRId64 " of %s ends before column %" PRId64, range.first_line, name,
                range.first_column);
    else if (window.start == bytes->len && range.first_line > 1)
        cv_fail(error, "%s ends before line %" PRId64, name, range.first_line);
    else
        return make_page(job, path, &window, range, error);
    return NULL;
}

char *cv_page_read(const CvFileJob *job, const char *path, CvPageRange range, GError **error)
{
    cv_version_note_file(job->invocation, path);

    char *page = read_page(job, path, range, error);

    /* Reset the range, so that what was read of an earlier version does not count for this one. */
    if (!page)
        cv_version_note_range(job->invocation, path, 0, 0);
    return page;
}
