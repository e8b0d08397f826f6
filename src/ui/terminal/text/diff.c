#include "ui/terminal/text/diff.h"

#include <stdbool.h>
#include <string.h>

enum {
    MAX_COMPARISONS = 1000 * 1000
};

typedef struct {
    char **before;
    char **after;
    size_t before_count;
    size_t after_count;
    guint *shared; /* for each pair of positions, the most lines that the remainders share */
} Comparison;

static guint *shared_from(const Comparison *comparison, size_t before, size_t after)
{
    return &comparison->shared[before * (comparison->after_count + 1) + after];
}

static bool is_same(const Comparison *comparison, size_t before, size_t after)
{
    return strcmp(comparison->before[before], comparison->after[after]) == 0;
}

static void count_shared(const Comparison *comparison)
{
    for (size_t before = comparison->before_count; before-- > 0;) {
        for (size_t after = comparison->after_count; after-- > 0;) {
            guint skipping = MAX(*shared_from(comparison, before + 1, after),
                                 *shared_from(comparison, before, after + 1));

            *shared_from(comparison, before, after) =
                is_same(comparison, before, after)
                    ? *shared_from(comparison, before + 1, after + 1) + 1
                    : skipping;
        }
    }
}

static char choose_sign(const Comparison *comparison, size_t before, size_t after)
{
    if (before == comparison->before_count)
        return '+';
    if (after == comparison->after_count || !comparison->shared)
        return '-';
    if (is_same(comparison, before, after))
        return ' ';

    bool removes_first =
        *shared_from(comparison, before + 1, after) >= *shared_from(comparison, before, after + 1);

    return removes_first ? '-' : '+';
}

/* Lines are compared with their line endings, but a CRLF is written as a newline. Only the last
 * line of a text can lack a newline. */
static void append_line(GString *out, char sign, char *const *line)
{
    g_string_append_printf(out, "%c%s", sign, line[0]);
    if (line[1] && g_str_has_suffix(line[0], "\r"))
        g_string_truncate(out, out->len - 1);
    g_string_append_c(out, '\n');
}

void cv_diff_append(GString *out, const char *before, const char *after)
{
    g_auto(GStrv) before_lines = g_strsplit_set(before, "\n", -1);
    g_auto(GStrv) after_lines = g_strsplit_set(after, "\n", -1);
    /* A newline that ends both texts starts no further line. */
    size_t empty_last_lines =
        g_str_has_suffix(before, "\n") && g_str_has_suffix(after, "\n") ? 1 : 0;
    Comparison comparison = {.before = before_lines,
                             .after = after_lines,
                             .before_count = g_strv_length(before_lines) - empty_last_lines,
                             .after_count = g_strv_length(after_lines) - empty_last_lines};
    size_t head = 0;
    size_t tail = 0;

    /* Only the lines between the common start and the common end need comparing. */
    while (head < MIN(comparison.before_count, comparison.after_count) &&
           is_same(&comparison, head, head))
        append_line(out, ' ', &before_lines[head++]);
    while (
        head + tail < MIN(comparison.before_count, comparison.after_count) &&
        is_same(&comparison, comparison.before_count - tail - 1, comparison.after_count - tail - 1))
        tail++;
    comparison.before += head;
    comparison.after += head;
    comparison.before_count -= head + tail;
    comparison.after_count -= head + tail;

    size_t pairs = (comparison.before_count + 1) * (comparison.after_count + 1);
    g_autofree guint *shared = pairs <= MAX_COMPARISONS ? g_new0(guint, pairs) : NULL;
    size_t before_at = 0;
    size_t after_at = 0;

    comparison.shared = shared;
    if (shared)
        count_shared(&comparison);
    while (before_at < comparison.before_count || after_at < comparison.after_count) {
        char sign = choose_sign(&comparison, before_at, after_at);

        append_line(out, sign,
                    sign == '+' ? &comparison.after[after_at] : &comparison.before[before_at]);
        before_at += sign != '+';
        after_at += sign != '-';
    }
    for (size_t i = 0; i < tail; i++)
        append_line(out, ' ', &comparison.before[before_at + i]);
}
