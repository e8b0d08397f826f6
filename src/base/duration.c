#include "base/duration.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/error.h"

static const double max_milliseconds = 365.0 * 24 * 3600 * 1000;

/* Reads one number with its unit, and returns what follows, or NULL. */
static const char *parse_part(const char *text, double *total_ms)
{
    static const struct {
        const char *name;
        double milliseconds;
    } units[] = {{"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}};
    char *end = NULL;
    double value = g_ascii_strtod(text, &end);

    if (end == text || end != text + strspn(text, "0123456789."))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (g_str_has_prefix(end, units[i].name)) {
            *total_ms += value * units[i].milliseconds;
            return end + strlen(units[i].name);
        }
    }
    return NULL;
}

bool cv_duration_parse(const char *text, uint64_t *milliseconds, GError **error)
{
    double total_ms = 0;
    const char *rest = parse_part(text, &total_ms);

    while (rest && *rest)
        rest = parse_part(rest, &total_ms);
    if (!rest)
        return cv_fail(error, "'%s' is not a duration; write it like 500ms, 30s or 1h30m", text);
    if (total_ms > max_milliseconds)
        return cv_fail(error, "'%s' is longer than a year", text);
    /* To many callers 0 means no limit, so a positive duration never rounds to 0. */
    *milliseconds = total_ms > 0 ? (uint64_t)MAX(round(total_ms), 1) : 0;
    return true;
}

char *cv_duration_format_seconds(uint64_t milliseconds)
{
    uint64_t seconds = (milliseconds + 500) / 1000;

    if (seconds < 60)
        return g_strdup_printf("%" PRIu64 "s", seconds);
    if (seconds < 3600)
        return g_strdup_printf("%" PRIu64 "m%" PRIu64 "s", seconds / 60, seconds % 60);
    return g_strdup_printf("%" PRIu64 "h%" PRIu64 "m%" PRIu64 "s", seconds / 3600,
                           seconds / 60 % 60, seconds % 60);
}

char *cv_duration_format(uint64_t milliseconds)
{
    if (milliseconds < 100)
        return g_strdup_printf("%" PRIu64 "ms", milliseconds);
    if (milliseconds < 60000)
        return g_strdup_printf("%.1fs", (double)milliseconds / 1000);
    return cv_duration_format_seconds(milliseconds);
}
