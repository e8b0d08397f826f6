#include "view/format.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "core/message.h"

enum {
    CALL_CHARACTERS = 160
};

const char *cv_spinner_frame(uint64_t tick)
{
    static const char *const frames[] = {"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};

    return frames[tick % G_N_ELEMENTS(frames)];
}

char *cv_format_count(int64_t count)
{
    GString *digits = g_string_new(NULL);

    g_string_printf(digits, "%" PRId64, count);
    for (gssize place = (gssize)digits->len - 3; place > 0; place -= 3)
        g_string_insert_c(digits, place, ',');
    return g_string_free(digits, FALSE);
}

char *cv_format_tokens(int64_t count, const CvUsage *usage)
{
    g_autofree char *digits = cv_format_count(count);

    return g_strconcat(cv_usage_tokens_mark(usage), digits, NULL);
}

char *cv_format_timestamp(int64_t time_us)
{
    g_autoptr(GDateTime) second = g_date_time_new_from_unix_utc(time_us / G_USEC_PER_SEC);
    g_autoptr(GDateTime) moment = second ? g_date_time_add(second, time_us % G_USEC_PER_SEC) : NULL;

    return moment ? g_date_time_format(moment, "%FT%T.%fZ") : g_strdup("");
}

char *cv_fit_width(const char *text, size_t columns)
{
    char *fitted = cv_text_one_line(text, columns);

    for (size_t characters = columns; cv_text_width(fitted) > columns;) {
        g_free(fitted);
        fitted = cv_text_one_line(text, --characters);
    }
    return fitted;
}

CvStyle cv_status_name_style(const char *name)
{
    if (strcmp(name, cv_status_name(CV_STATUS_COMPLETED)) == 0)
        return CV_STYLE_GREEN;
    return strcmp(name, cv_status_name(CV_STATUS_FAILED)) == 0 ? CV_STYLE_RED : CV_STYLE_YELLOW;
}

char *cv_format_denied_call(const CvDenial *denial)
{
    return cv_tool_call_summary(denial->tool, denial->arguments, CALL_CHARACTERS);
}

char *cv_format_denial(const CvDenial *denial)
{
    g_autofree char *call = cv_format_denied_call(denial);

    if (denial->cause)
        return g_strdup_printf("%s, by %s", call, denial->cause);

    /* A rule with no colon names a tool and none of its arguments. */
    const char *permitted = strchr(denial->flags, ':') ? "it" : "every call of that tool";

    return g_strdup_printf("%s; to permit %s, add %s", call, permitted, denial->flags);
}
