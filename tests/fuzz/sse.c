/* Server-sent events, and the series of JSON texts in them. */
#include "base/sse.h"
#include "base/json_series.h"
#include "story.h"
#include "targets.h"

typedef struct {
    GString *story;
    CvJsonSeries *series;
} Events;

static void on_event(const char *data, size_t length, void *user)
{
    Events *events = user;
    g_autoptr(json_t) parsed = cv_json_parse(data, length, NULL);
    const json_t *patched = cv_json_series_parse(events->series, data, length, NULL);

    g_assert_true(length > 0 && data[length] == '\0');
    g_assert_true(parsed ? json_equal(parsed, patched) : !patched);
    g_string_append_c(g_string_append_len(events->story, data, (gssize)length), '|');
}

static void read_events(const GString *input, size_t size, const void *variant G_GNUC_UNUSED,
                        GString *story)
{
    g_autoptr(CvJsonSeries) series = cv_json_series_new();
    Events events = {story, series};
    g_autoptr(CvSse) sse = cv_sse_new(CV_FUZZ_SMALL_LIMIT_BYTES, on_event, &events);

    for (size_t at = 0; at < input->len; at += size) {
        if (!cv_sse_feed(sse, input->str + at, MIN(size, input->len - at), NULL))
            return;
    }
    g_string_append_printf(story, "%s %" G_GUINT64_FORMAT, cv_sse_last_id(sse),
                           cv_sse_retry_ms(sse, 0));
    g_string_append(story, cv_sse_remainder(sse));
}

void cv_fuzz_sse(const GString *input)
{
    cv_fuzz_assert_cuts_do_not_matter(read_events, input, NULL);
}
