#include "tools/filesystem/view.h"

#include <string.h>

static void add_each_line(GArray *hidden, const char *bytes, const CvSpan *secret)
{
    for (size_t start = secret->start, end; start < secret->end; start = end + 1) {
        const char *newline = memchr(bytes + start, '\n', secret->end - start);

        end = newline ? (size_t)(newline - bytes) : secret->end;
        while (start < end && g_ascii_isspace(bytes[start]))
            start++;
        if (start < end)
            cv_spans_add(hidden, start, end - (bytes[end - 1] == '\r'), secret->mask);
    }
}

CvView cv_view_of(const CvInvocation *invocation, const GString *bytes)
{
    CvView view = {.bytes = bytes, .hidden = cv_spans_new(), .is_utf8 = true};
    g_autoptr(GArray) secrets = cv_spans_new();
    const char *end = bytes->str + bytes->len;

    cv_secrets_find(invocation->context->secrets, bytes->str, bytes->len, invocation->redacts,
                    secrets);
    for (guint i = 0; i < secrets->len; i++)
        add_each_line(view.hidden, bytes->str, &g_array_index(secrets, CvSpan, i));
    for (const char *at = bytes->str; !g_utf8_validate_len(at, (size_t)(end - at), &at); at++) {
        size_t offset = (size_t)(at - bytes->str);

        cv_spans_add(view.hidden, offset, offset + 1, CV_BAD_BYTE_MASK);
        view.is_utf8 = false;
    }
    cv_spans_sort(view.hidden);
    return view;
}

GString *cv_view_text(const CvView *view, size_t start, size_t end)
{
    GString *text = g_string_sized_new(end - start);

    cv_spans_append_masked(text, view->hidden, view->bytes->str, start, end);
    return text;
}

CvSpan cv_view_locate(const CvView *view, size_t offset)
{
    size_t passed = 0;

    for (guint i = 0; i < view->hidden->len; i++) {
        const CvSpan *span = &g_array_index(view->hidden, CvSpan, i);

        if (offset <= span->start - passed)
            break;
        offset -= span->start - passed;
        if (offset < strlen(span->mask))
            return *span;
        offset -= strlen(span->mask);
        passed = span->end;
    }
    return (CvSpan){.start = passed + offset, .end = passed + offset};
}

bool cv_view_is_secret(const CvSpan *span)
{
    return strcmp(span->mask, CV_BAD_BYTE_MASK) != 0;
}

void cv_view_clear(CvView *view)
{
    g_clear_pointer(&view->hidden, g_array_unref);
}
