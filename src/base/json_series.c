#include "base/json_series.h"

#include <string.h>

enum {
    MAX_PATTERNS = 12,
    /* A larger text is unlikely to be a delta, and is not worth a copy. */
    MAX_REMEMBERED_BYTES = 4096,
    MAX_SLOTS = 48,
    MAX_DIGITS = 18, /* that always fit in 63 bits */
};

/* Where a string, quotes included, or a number stands in a text. */
typedef struct {
    size_t start;
    size_t length;
} Span;

/* A parsed text, kept as a template. Its slots are the values that a later text may replace. */
typedef struct {
    json_t *tree;
    GString *text;                               /* that the tree came from */
    const json_t *(*picker)(const json_t *tree); /* that chose `pick`, or NULL */
    const json_t *pick;
    size_t slot_count;
    json_t *nodes[MAX_SLOTS]; /* its strings and integers, in the order of the text */
    Span spans[MAX_SLOTS];
} Pattern;

struct CvJsonSeries {
    GQueue patterns; /* most recently used first */
    json_t *loose;   /* the last tree, unless it was a patched one */
};

CvJsonSeries *cv_json_series_new(void)
{
    return g_new0(CvJsonSeries, 1);
}

static void free_pattern(void *data)
{
    Pattern *pattern = data;

    json_decref(pattern->tree);
    g_string_free(pattern->text, TRUE);
    g_free(pattern);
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

/* Like string_length, for an unsigned integer that surely fits. */
static size_t integer_length(const char *text, size_t length)
{
    size_t digits = 0;

    while (digits < length && g_ascii_isdigit(text[digits]))
        digits++;
    return digits > MAX_DIGITS || (digits > 1 && text[0] == '0') ? 0 : digits;
}

/* Moves `cursor` on to the next string or number of the text. Its length is 0 if there is none. */
static void advance(const GString *text, Span *cursor)
{
    cursor->start += cursor->length;
    cursor->start += strcspn(text->str + cursor->start, "\"-0123456789");

    const char *token = text->str + cursor->start;

    cursor->length = *token == '"' ? string_length(token, text->len - cursor->start)
                                   : strspn(token, "+-.eE0123456789");
}

/* The count goes past MAX_SLOTS, so that the caller can detect an overflow. */
static void add_slot(Pattern *pattern, json_t *node, Span span)
{
    size_t index = pattern->slot_count++;

    if (index < MAX_SLOTS) {
        pattern->nodes[index] = node;
        pattern->spans[index] = span;
    }
}

/* jansson keeps members in the order it read them, so the tree and the text go in step. */
static void find_slots(Pattern *pattern, json_t *node, Span *cursor)
{
    const char *key = NULL;
    json_t *member = NULL;

    if (json_is_string(node) || json_is_number(node))
        advance(pattern->text, cursor);
    if (json_is_string(node) || json_is_integer(node))
        add_slot(pattern, node, *cursor);
    for (size_t i = 0; i < json_array_size(node); i++)
        find_slots(pattern, json_array_get(node, i), cursor);
    json_object_foreach (node, key, member) {
        advance(pattern->text, cursor);
        find_slots(pattern, member, cursor);
    }
}

static void remember(CvJsonSeries *series, const char *text, size_t length)
{
    Pattern *pattern = g_new(Pattern, 1);
    Span cursor = {0};

    *pattern =
        (Pattern){json_incref(series->loose), .text = g_string_new_len(text, (gssize)length)};
    find_slots(pattern, pattern->tree, &cursor);
    advance(pattern->text, &cursor);
    /* A repeated key leaves the text with more in it than the tree, and the two out of step. So
     * does a NUL after a bare value, which jansson skips. */
    if (cursor.start < length || pattern->slot_count > MAX_SLOTS) {
        free_pattern(pattern);
        return;
    }
    g_queue_push_head(&series->patterns, pattern);
    if (series->patterns.length > MAX_PATTERNS)
        free_pattern(g_queue_pop_tail(&series->patterns));
}

static size_t common_length(const char *left, const char *right, size_t length)
{
    size_t same = 0;

    while (same + sizeof(uint64_t) <= length &&
           memcmp(left + same, right + same, sizeof(uint64_t)) == 0)
        same += sizeof(uint64_t);
    while (same < length && left[same] == right[same])
        same++;
    return same;
}

/* A text that has a pattern's form: where its slots are, and which may hold something else. */
typedef struct {
    Span spans[MAX_SLOTS];
    uint64_t changed; /* a bit for each slot */
} Match;

/* Runs of equal bytes are skipped whole, so the work is in the differences and not in the slots. */
static bool find_match(const Pattern *pattern, const char *text, size_t length, Match *match)
{
    const GString *old = pattern->text;
    size_t old_at = 0;
    size_t at = 0;
    size_t same = common_length(old->str, text, MIN(old->len, length));

    match->changed = 0;
    for (size_t i = 0; i < pattern->slot_count; i++) {
        Span slot = pattern->spans[i];
        size_t start = at + (slot.start - old_at);

        if (slot.start > old_at + same)
            return false;
        match->spans[i] = (Span){start, slot.length};
        /* A number has only ended once the byte after it is the same too. */
        if (slot.start + slot.length < old_at + same)
            continue;
        match->changed |= UINT64_C(1) << i;
        match->spans[i].length = json_is_string(pattern->nodes[i])
                                     ? string_length(text + start, length - start)
                                     : integer_length(text + start, length - start);
        if (match->spans[i].length == 0)
            return false;
        old_at = slot.start + slot.length;
        at = start + match->spans[i].length;
        same = common_length(old->str + old_at, text + at, MIN(old->len - old_at, length - at));
    }
    return old_at + same == old->len && at + same == length;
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

static bool set_integer(json_t *node, const char *digits, size_t length)
{
    json_int_t value = 0;

    for (size_t i = 0; i < length; i++)
        value = value * 10 + (digits[i] - '0');
    return json_integer_set(node, value) == 0;
}

static bool set_slot(json_t *node, const char *text, size_t length)
{
    return json_is_string(node) ? set_string(node, text, length) : set_integer(node, text, length);
}

/* On failure the tree is left half patched. */
static bool patch(Pattern *pattern, const char *text, size_t length, const Match *match)
{
    if (!match->changed)
        return true;
    for (size_t i = 0; i < pattern->slot_count; i++) {
        Span span = match->spans[i];
        bool is_changed = match->changed >> i & 1;

        pattern->spans[i] = span;
        if (is_changed && !set_slot(pattern->nodes[i], text + span.start, span.length))
            return false;
    }
    memcpy(g_string_set_size(pattern->text, length)->str, text, length);
    return true;
}

static const json_t *reuse(CvJsonSeries *series, const char *text, size_t length)
{
    GList *link = series->patterns.head;
    Match match;

    while (link && !find_match(link->data, text, length, &match))
        link = link->next;
    if (!link)
        return NULL;
    if (!patch(link->data, text, length, &match)) {
        free_pattern(link->data);
        g_queue_delete_link(&series->patterns, link);
        return NULL;
    }
    if (link->prev) {
        g_queue_unlink(&series->patterns, link);
        g_queue_push_head_link(&series->patterns, link);
    }
    return ((Pattern *)link->data)->tree;
}

const json_t *cv_json_series_parse(CvJsonSeries *series, const char *text, size_t length,
                                   GError **error)
{
    bool is_small = length <= MAX_REMEMBERED_BYTES;
    const json_t *tree = is_small ? reuse(series, text, length) : NULL;

    json_decref(series->loose);
    series->loose = tree ? NULL : cv_json_parse(text, length, error);
    if (series->loose && is_small)
        remember(series, text, length);
    return tree ? tree : series->loose;
}

const json_t *cv_json_series_pick(CvJsonSeries *series, const json_t *(*find)(const json_t *tree))
{
    if (series->loose)
        return find(series->loose);

    Pattern *last = series->patterns.head->data;

    if (last->picker != find)
        last->pick = find(last->tree);
    last->picker = find;
    return last->pick;
}

void cv_json_series_free(CvJsonSeries *series)
{
    g_queue_clear_full(&series->patterns, free_pattern);
    json_decref(series->loose);
    g_free(series);
}
