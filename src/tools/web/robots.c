#include "tools/web/robots.h"

#include <string.h>

#include "tools/web/url.h"

enum {
    MAX_PATTERN_BYTES = 2048
};

/* What the groups for one user agent say. */
typedef struct {
    const char *name;
    bool is_named;    /* by any group so far */
    bool is_in_group; /* that is being read */
    size_t longest_allow;
    size_t longest_disallow;
} Audience;

/* "*" stands for anything, and a final "$" for the end. */
static bool matches(const char *written, const char *target)
{
    g_autofree char *pattern = cv_url_encode(written);
    g_autofree char *subject = g_strconcat(target, "$", NULL);
    g_auto(GStrv) pieces = g_strsplit(pattern, "*", -1);

    if (!g_str_has_prefix(subject, pieces[0]))
        return false;

    const char *rest = subject + strlen(pieces[0]);

    for (char **piece = pieces + 1; *piece; piece++) {
        rest = strstr(rest, *piece);
        if (!rest)
            return false;
        rest += strlen(*piece);
    }
    return true;
}

static void read_rule(Audience *audience, bool allows, const char *pattern, const char *target)
{
    size_t *longest = allows ? &audience->longest_allow : &audience->longest_disallow;
    size_t length = strlen(pattern);

    if (audience->is_in_group && length > *longest && length <= MAX_PATTERN_BYTES &&
        matches(pattern, target))
        *longest = length;
}

static void read_lines(Audience *audience, char *const *lines, const char *target)
{
    bool follows_rule = false;

    for (; *lines; lines++) {
        g_autofree char *key = g_strndup(*lines, strcspn(*lines, "#"));
        char *value = strchr(key, ':');

        if (!value)
            continue;
        *value++ = '\0';
        g_strstrip(key);
        g_strstrip(value);

        bool allows = g_ascii_strcasecmp(key, "allow") == 0;

        if (g_ascii_strcasecmp(key, "user-agent") == 0) {
            audience->is_in_group = (audience->is_in_group && !follows_rule) ||
                                    g_ascii_strcasecmp(value, audience->name) == 0;
            audience->is_named |= audience->is_in_group;
            follows_rule = false;
        } else if (allows || g_ascii_strcasecmp(key, "disallow") == 0) {
            read_rule(audience, allows, value, target);
            follows_rule = true;
        }
    }
}

bool cv_robots_allow(const char *text, const char *target)
{
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    Audience audience = {.name = "covey"};

    read_lines(&audience, lines, target);
    if (!audience.is_named) {
        audience = (Audience){.name = "*"};
        read_lines(&audience, lines, target);
    }
    return audience.longest_allow >= audience.longest_disallow;
}
