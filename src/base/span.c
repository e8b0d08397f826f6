#include "base/span.h"

GArray *cv_spans_new(void)
{
    /* Reserve one element, so that the array's data is never NULL. */
    return g_array_sized_new(FALSE, FALSE, sizeof(CvSpan), 1);
}

void cv_spans_add(GArray *spans, size_t start, size_t end, const char *mask)
{
    CvSpan span = {start, end, mask};

    g_array_append_val(spans, span);
}

static int by_start(const void *left, const void *right)
{
    size_t first = ((const CvSpan *)left)->start;
    size_t second = ((const CvSpan *)right)->start;

    return (first > second) - (first < second);
}

void cv_spans_sort(GArray *spans)
{
    CvSpan *all = &g_array_index(spans, CvSpan, 0);
    guint kept = 0;

    g_array_sort(spans, by_start);
    for (guint i = 0; i < spans->len; i++) {
        if (kept > 0 && all[i].start < all[kept - 1].end)
            all[kept - 1].end = MAX(all[kept - 1].end, all[i].end);
        else
            all[kept++] = all[i];
    }
    g_array_set_size(spans, kept);
}

/* Returns the first span that ends after `offset`, or the end of the array. */
static const CvSpan *find_after(const GArray *spans, size_t offset)
{
    guint low = 0;

    for (guint high = spans->len; low < high;) {
        guint middle = low + (high - low) / 2;

        if (g_array_index(spans, CvSpan, middle).end > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return &g_array_index(spans, CvSpan, low);
}

const CvSpan *cv_spans_overlapping(const GArray *spans, size_t start, size_t end)
{
    const CvSpan *span = find_after(spans, start);

    return span < &g_array_index(spans, CvSpan, spans->len) && span->start < end ? span : NULL;
}

void cv_spans_append_masked(GString *out, const GArray *spans, const char *bytes, size_t start,
                            size_t end)
{
    for (const CvSpan *span; start < end && (span = cv_spans_overlapping(spans, start, end));) {
        if (span->start > start)
            g_string_append_len(out, bytes + start, (gssize)(span->start - start));
        g_string_append(out, span->mask);
        start = span->end;
    }
    if (start < end)
        g_string_append_len(out, bytes + start, (gssize)(end - start));
}
