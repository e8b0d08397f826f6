#include "base/names.h"

#include <string.h>

enum {
    MAX_COMPARED_BYTES = 64,
    MAX_LISTED_NAMES = 16,
    MIN_PREFIX_BYTES = 3,
};

bool cv_names_contain(const GPtrArray *names, const char *name)
{
    return g_ptr_array_find_with_equal_func((GPtrArray *)names, name, g_str_equal, NULL);
}

/* Counts the edits from one name to the other, ignoring case. A transposition is one edit. */
static size_t edit_distance(const char *from, const char *to)
{
    size_t rows = strlen(from);
    size_t columns = strlen(to);
    size_t cost[MAX_COMPARED_BYTES + 1][MAX_COMPARED_BYTES + 1];

    if (rows > MAX_COMPARED_BYTES || columns > MAX_COMPARED_BYTES)
        return G_MAXSIZE;
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t differs = g_ascii_tolower(from[i - 1]) != g_ascii_tolower(to[j - 1]);
            size_t inserted = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

            cost[i][j] = MIN(inserted, cost[i - 1][j - 1] + differs);
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

const char *cv_names_nearest(const GPtrArray *names, const char *wrong)
{
    const char *nearest = NULL;
    size_t to_beat = MAX(strlen(wrong) / 3, 1) + 1; /* one edit in three letters is a typo */

    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        size_t distance = edit_distance(wrong, name);

        /* A name cut short, such as "research" for "researcher", is as good as a distant typo. */
        if (!nearest && strlen(wrong) >= MIN_PREFIX_BYTES && g_str_has_prefix(name, wrong))
            nearest = name;
        if (distance < to_beat) {
            nearest = name;
            to_beat = distance;
        }
    }
    return nearest;
}

char *cv_names_join(const GPtrArray *names)
{
    GString *joined = g_string_new(NULL);

    for (guint i = 0; i < names->len; i++)
        g_string_append_printf(joined, "%s%s", i ? ", " : "", (const char *)names->pdata[i]);
    return g_string_free(joined, FALSE);
}

char *cv_names_hint(const GPtrArray *names, const char *wrong)
{
    const char *nearest = cv_names_nearest(names, wrong);

    if (nearest)
        return g_strdup_printf("; did you mean '%s'?", nearest);
    if (names->len == 0 || names->len > MAX_LISTED_NAMES)
        return g_strdup("");

    g_autofree char *joined = cv_names_join(names);

    return g_strdup_printf("; expected one of: %s", joined);
}
