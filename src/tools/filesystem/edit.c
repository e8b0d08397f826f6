/* edit_file finds text in the model's view of a file, and changes only the bytes that differ. */
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "tools/filesystem/save.h"
#include "tools/filesystem/tools.h"
#include "tools/filesystem/versions.h"
#include "tools/filesystem/view.h"

typedef struct {
    CvView view;
    GString *shown; /* the view's whole text */
    GString *old_text;
    GString *new_text;
    size_t start; /* of the bytes that `new_text` replaces */
    size_t end;
    bool gained_crlf;  /* the new text was written with plain newlines */
    bool keeps_secret; /* the common start or end of the two texts holds a secret */
} Edit;

static void clear_edit(Edit *edit)
{
    cv_view_clear(&edit->view);
    g_string_free(edit->shown, TRUE);
    g_string_free(edit->old_text, TRUE);
    g_string_free(edit->new_text, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Edit, clear_edit)

static bool splits_span(const Edit *edit, const GString *content, size_t offset)
{
    if (content == edit->shown)
        return cv_view_locate(&edit->view, offset).mask != NULL;
    return cv_spans_overlapping(edit->view.hidden, offset, offset) != NULL;
}

/* Returns the offset of the old text in `content` (the view's text or its bytes), or -1. A match in
 * part of a secret does not count, or the secret could be guessed piece by piece. */
static gssize find(const Edit *edit, const GString *content, size_t from)
{
    const GString *text = edit->old_text;

    for (const char *found;
         (found = memmem(content->str + from, content->len - from, text->str, text->len)); from++) {
        from = (size_t)(found - content->str);
        if (!splits_span(edit, content, from) && !splits_span(edit, content, from + text->len))
            return (gssize)from;
    }
    return -1;
}

/* Returns whether that changed the text. */
static bool use_crlf(GString *text)
{
    guint before = g_string_replace(text, "\r\n", "\n", 0);

    return g_string_replace(text, "\n", "\r\n", 0) > before;
}

static bool line_ends_in_crlf(const GString *content, size_t offset)
{
    const char *newline = memchr(content->str + offset, '\n', content->len - offset);

    if (!newline)
        newline = memrchr(content->str, '\n', offset);
    return newline && newline > content->str && newline[-1] == '\r';
}

/* Models write plain newlines, whatever the file has. */
static gssize find_with_any_newlines(Edit *edit, const GString *content)
{
    g_autofree char *written = g_strdup(edit->old_text->str);
    gssize offset = find(edit, content, 0);

    /* A leading newline would match the second half of a CRLF. */
    if (offset < 0 || (offset > 0 && *written == '\n' && content->str[offset - 1] == '\r')) {
        use_crlf(edit->old_text);
        offset = find(edit, content, 0);
    }
    if (offset < 0)
        g_string_assign(edit->old_text, written);
    else if (line_ends_in_crlf(content, (size_t)offset))
        edit->gained_crlf = use_crlf(edit->new_text);
    return offset;
}

static bool has_secret(const Edit *edit, size_t start, size_t end)
{
    for (const CvSpan *span; (span = cv_spans_overlapping(edit->view.hidden, start, end));
         start = span->end) {
        if (cv_view_is_secret(span))
            return true;
    }
    return false;
}

/* Trims the common start and end of the two texts from the edit, so that a mask there does not
 * replace its secret. The old text is at `offset` of the view's text. */
static void narrow(Edit *edit, size_t offset)
{
    const GString *old = edit->old_text;
    GString *new = edit->new_text;
    size_t shorter = MIN(old->len, new->len);
    size_t head = 0;
    size_t tail = 0;

    while (head < shorter && old->str[head] == new->str[head])
        head++;
    head = cv_text_fit(new->str, new->len, head);
    while (splits_span(edit, edit->shown, offset + head))
        head--;
    while (head + tail < shorter && old->str[old->len - tail - 1] == new->str[new->len - tail - 1])
        tail++;
    while (cv_text_fit(new->str, new->len, new->len - tail) < new->len - tail ||
           splits_span(edit, edit->shown, offset + old->len - tail))
        tail--;
    edit->start = cv_view_locate(&edit->view, offset + head).start;
    edit->end = cv_view_locate(&edit->view, offset + old->len - tail).start;

    size_t first = cv_view_locate(&edit->view, offset).start;
    size_t last = cv_view_locate(&edit->view, offset + old->len).start;

    edit->keeps_secret = has_secret(edit, first, edit->start) || has_secret(edit, edit->end, last);
    g_string_erase(g_string_truncate(new, new->len - tail), 0, (gssize)head);
}

static bool locate(Edit *edit, GError **error)
{
    const GString *content = edit->shown;
    gssize offset = find_with_any_newlines(edit, content);

    /* Try the unmasked bytes too: a model may spell out a credential that it made up itself. */
    if (offset < 0 && edit->view.hidden->len > 0) {
        content = edit->view.bytes;
        offset = find_with_any_newlines(edit, content);
    }
    if (offset < 0)
        return cv_fail(error, "old text not found; read the file and copy the text exactly%s",
                       edit->view.is_utf8
                           ? ""
                           : ". The file is not UTF-8, so copy each " CV_BAD_BYTE_MASK
                             " as it is shown");
    if (find(edit, content, (size_t)offset + 1) >= 0)
        return cv_fail(error, "old text occurs more than once; add the lines around it");
    edit->start = (size_t)offset;
    edit->end = edit->start + edit->old_text->len;
    if (content == edit->shown)
        narrow(edit, edit->start);
    return true;
}

static bool check_hidden_bytes(const Edit *edit, GString *notes, GError **error)
{
    const CvSpan *secret = NULL;
    const CvSpan *span = NULL;

    for (size_t at = edit->start; (span = cv_spans_overlapping(edit->view.hidden, at, edit->end));
         at = span->end) {
        if (strstr(edit->new_text->str, span->mask))
            return cv_fail(error,
                           "%s stands for %s, and cannot be moved or written back. Make one edit "
                           "for the text before it, and one for the text after it",
                           span->mask,
                           cv_view_is_secret(span) ? "a secret" : "a byte that is not UTF-8");
        if (cv_view_is_secret(span))
            secret = span;
    }
    if (secret && edit->keeps_secret)
        return cv_fail(error,
                       "it is not clear which %s is to go, as they stand for different text. "
                       "Remove a secret in an edit whose newText holds no other",
                       secret->mask);
    if (secret)
        g_string_append_printf(notes, "\n[The edit removed a secret that was shown as %s.]",
                               secret->mask);
    return true;
}

/* The charset of a non-UTF-8 file is unknown, so only ASCII and characters that it has are safe. */
static bool check_charset(const Edit *edit, GError **error)
{
    const GString *bytes = edit->view.bytes;

    for (const char *at = edit->new_text->str; *at && !edit->view.is_utf8;
         at = g_utf8_next_char(at)) {
        int size = (int)(g_utf8_next_char(at) - at);

        if (size > 1 && !memmem(bytes->str, bytes->len, at, (size_t)size))
            return cv_fail(error,
                           "the file is not UTF-8, and \"%.*s\" would mix two encodings in it. "
                           "Write only ASCII, or convert the file first",
                           size, at);
    }
    return true;
}

static bool apply(const CvFileJob *job, GString *content, const json_t *request, GString *notes,
                  GError **error)
{
    g_auto(Edit) edit = {.view = cv_view_of(job->invocation, content),
                         .old_text = g_string_new(cv_json_get_text(request, "oldText")),
                         .new_text = g_string_new(cv_json_get_text(request, "newText"))};

    edit.shown = cv_view_text(&edit.view, 0, content->len);
    if (edit.old_text->len == 0)
        return cv_fail(error, "oldText must not be empty");
    if (!locate(&edit, error) || !check_hidden_bytes(&edit, notes, error) ||
        !check_charset(&edit, error) || !cv_save_check_masks(job, edit.new_text->str, notes, error))
        return false;
    /* A model that spells out CRLF in the old text alone may mean to convert the file. */
    if (strstr(cv_json_get_text(request, "oldText"), "\r\n") && edit.gained_crlf)
        g_string_append(notes, CV_KEPT_CRLF_NOTE);
    g_string_erase(content, (gssize)edit.start, (gssize)(edit.end - edit.start));
    g_string_insert_len(content, (gssize)edit.start, edit.new_text->str,
                        (gssize)edit.new_text->len);
    return true;
}

static bool edit_file(CvFileJob *job, GError **error)
{
    const json_t *edits = json_object_get(job->arguments, "edits");
    g_autoptr(GString) content = cv_file_job_read(job, job->path, error);
    g_autoptr(GString) notes = g_string_new(NULL);

    if (!content || !cv_save_check_fresh(job, error))
        return false;

    const CvEncoding *encoding = cv_encoding_decode(content);
    size_t unread =
        content->len - MIN(content->len, cv_version_bytes_read(job->invocation, job->path));

    for (size_t i = 0; i < json_array_size(edits); i++) {
        if (!apply(job, content, json_array_get(edits, i), notes, error)) {
            g_prefix_error(error, "Edit %zu failed, so the file is unchanged: ", i + 1);
            return false;
        }
    }

    size_t bytes_read = unread > 0 ? content->len - MIN(content->len, unread) : CV_ALL_BYTES;

    cv_encoding_encode(encoding, content);
    if (!cv_save(job, content, error))
        return false;
    /* An edit does not count as a read, so a file that was never read gets no version. */
    if (cv_version_is_known(job->invocation, job->path))
        cv_version_note_content(job->invocation, job->path, content, bytes_read);
    g_string_append_printf(job->output, "File edited successfully: %s%s",
                           cv_file_job_name(job, job->path), notes->str);
    return true;
}

static const CvParameter fields[] = {
    {"oldText", CV_PARAMETER_TEXT, true, .description = "Text that occurs exactly once."},
    {"newText", CV_PARAMETER_TEXT, true, .description = "What replaces it."},
    {0},
};

static const CvParameter parameters[] = {
    {"path", CV_PARAMETER_PATH, true, .description = "The file to edit."},
    {"edits", CV_PARAMETER_OBJECT_LIST, true, "Applied in order.", .fields = fields},
    {0},
};

const CvFileTool cv_tool_edit_file = {
    {.name = "edit_file",
     .description = "Replace exact pieces of text in a file. If one edit fails, none is made.",
     .parameters = parameters,
     .handles_masks = true,
     CV_FILE_TOOL(CV_ACCESS_WRITE)},
    edit_file,
};
