#include "tools/web/robots.h"

#include <string.h>

#include "tools/web/url.h"

enum {
    MAX_PATTERN_BYTES = 2048
};

/* The robots.txt rules for one user agent. */
typedef struct {
    const char *name;
    bool is_named;    /* by any group so far */
    bool is_in_group; /* that is being read */
    size_t longest_allow;
    size_t longest_disallow;
} AgentRules;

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

static void read_rule(AgentRules *agent, bool allows, const char *pattern, const char *target)
{
    size_t *longest = allows ? &agent->longest_allow : &agent->longest_disallow;
    size_t length = strlen(pattern);

    if (agent->is_in_group && length > *longest && length <= MAX_PATTERN_BYTES &&
        matches(pattern, target))
        *longest = length;
}

static void read_lines(AgentRules *agent, char *const *lines, const char *target)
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
            agent->is_in_group = (agent->is_in_group && !follows_rule) ||
                                 g_ascii_strcasecmp(value, agent->name) == 0;
            agent->is_named |= agent->is_in_group;
            follows_rule = false;
        } else if (allows || g_ascii_strcasecmp(key, "disallow") == 0) {
            read_rule(agent, allows, value, target);
            follows_rule = true;
        }
    }
}

bool cv_robots_allow(const char *text, const char *target)
{
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    AgentRules agent = {.name = "covey"};

    read_lines(&agent, lines, target);
    if (!agent.is_named) {
        agent = (AgentRules){.name = "*"};
        read_lines(&agent, lines, target);
    }
    return agent.longest_allow >= agent.longest_disallow;
}
