#include "model/apis/generation.h"

#include <glib.h>

static int fetch_number(const GMatchInfo *match, int group)
{
    g_autofree char *digits = g_match_info_fetch(match, group);

    return digits ? (int)g_ascii_strtoll(digits, NULL, 10) : 0;
}

/* A date or a size after the major number, as in "gpt-4-32k", is not a minor number. */
int cv_generation_of(const char *family, const char *id)
{
    g_autofree char *pattern =
        g_strconcat(family, "-(?:[a-z]+-)?(\\d)(?!\\d)(?:[.-](\\d\\d?)(?![\\da-z]))?", NULL);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(regex, id, 0, &match))
        return 0;
    return CV_GENERATION(fetch_number(match, 1), fetch_number(match, 2));
}
