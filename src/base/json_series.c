#include "base/json_series.h"

#include <string.h>

/* A longer text is no delta, and not worth a copy. */
enum {
    MAX_REMEMBERED_BYTES = 4096
};

/* A string value: its node, and where it stands in the text, quotes included. */
typedef struct {
    json_t *node;
    size_t start;
    size_t length;
} Slot;

struct CvJsonSeries {
    json_t *tree;
    GString *text; /* that the tree came from; empty if it cannot be patched */
    GArray *slots; /* in the order of the text */
};

CvJsonSeries *cv_json_series_new(void)
{
    CvJsonSeries *series = g_new(CvJsonSeries, 1);

    *series = (CvJsonSeries){NULL, g_string_new(NULL), g_array_new(FALSE, FALSE, sizeof(Slot))};
    return series;
}

/* The length of the quoted string that `text` starts with, or 0 if it starts with none. */
static size_t string_length(const char *text, size_t length)
{
    if (length == 0 || text[0] != '"')
        return 0;
    for (size_t i = 1; i < length; i += text[i] == '\\' ? 2 : 1) {
        if (text[i] == '"')
            return i + 1;
    }
    return 0;
}

/* Moves `cursor` on to the next string of the text. Its length is 0 if there is none. */
static void next_string(const GString *text, Slot *cursor)
{
    cursor->start += cursor->length;
    cursor->start += strcspn(text->str + cursor->start, "\"");
    cursor->length = string_length(text->str + cursor->start, text->len - cursor->start);
}

/* jansson keeps members in the order it read them, so the tree and the text go in step. */
static void find_slots(CvJsonSeries *series, json_t *node, Slot *cursor)
{
    const char *key = NULL;
    json_t *member = NULL;

    if (json_is_string(node)) {
        next_string(series->text, cursor);
        cursor->node = node;
        g_array_append_val(series->slots, *cursor);
    }
    for (size_t i = 0; i < json_array_size(node); i++)
        find_slots(series, json_array_get(node, i), cursor);
    json_object_foreach (node, key, member) {
        next_string(series->text, cursor);
        find_slots(series, member, cursor);
    }
}

static void remember(CvJsonSeries *series, const char *text, size_t length)
{
    Slot cursor = {0};

    g_string_truncate(series->text, 0);
    g_array_set_size(series->slots, 0);
    if (!series->tree || length > MAX_REMEMBERED_BYTES)
        return;
    g_string_append_len(series->text, text, (gssize)length);
    find_slots(series, series->tree, &cursor);
    next_string(series->text, &cursor);
    /* A repeated key leaves the text with more strings than the tree, and the two out of step. */
    if (cursor.length > 0)
        g_string_truncate(series->text, 0);
}

static bool needs_decoding(const char *quoted, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (quoted[i] == '\\' || (guchar)quoted[i] < ' ')
            return true;
    }
    return false;
}

static bool set_string(json_t *node, const char *quoted, size_t length)
{
    if (!needs_decoding(quoted, length) && json_string_setn(node, quoted + 1, length - 2) == 0)
        return true;

    g_autoptr(json_t) value = cv_json_parse(quoted, length, NULL);

    return value &&
           json_string_setn(node, json_string_value(value), json_string_length(value)) == 0;
}

static bool equal_bytes(const char *left, size_t left_length, const char *right,
                        size_t right_length)
{
    return left_length == right_length && memcmp(left, right, left_length) == 0;
}

/* On failure the tree is left half patched, and must be replaced. */
static bool patch(CvJsonSeries *series, const char *text, size_t length)
{
    const char *old = series->text->str;
    size_t old_at = 0;
    size_t at = 0;

    for (guint i = 0; i < series->slots->len; i++) {
        Slot *slot = &g_array_index(series->slots, Slot, i);
        size_t gap = slot->start - old_at;

        if (!equal_bytes(old + old_at, gap, text + at, MIN(gap, length - at)))
            return false;
        at += gap;

        size_t quoted = string_length(text + at, length - at);

        if (quoted == 0 || (!equal_bytes(old + slot->start, slot->length, text + at, quoted) &&
                            !set_string(slot->node, text + at, quoted)))
            return false;
        old_at = slot->start + slot->length;
        *slot = (Slot){slot->node, at, quoted};
        at += quoted;
    }
    return equal_bytes(old + old_at, series->text->len - old_at, text + at, length - at);
}

const json_t *cv_json_series_parse(CvJsonSeries *series, const char *text, size_t length,
                                   GError **error)
{
    if (series->text->len > 0 && length <= MAX_REMEMBERED_BYTES && patch(series, text, length)) {
        g_string_truncate(series->text, 0);
        g_string_append_len(series->text, text, (gssize)length);
        return series->tree;
    }
    json_decref(series->tree);
    series->tree = cv_json_parse(text, length, error);
    remember(series, text, length);
    return series->tree;
}

void cv_json_series_free(CvJsonSeries *series)
{
    json_decref(series->tree);
    g_string_free(series->text, TRUE);
    g_array_unref(series->slots);
    g_free(series);
}
