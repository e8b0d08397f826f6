#include "tools/mcp/lifecycle.h"

#include <math.h>

#include "base/duration.h"

enum {
    /* A first start may have to download a package or an image. */
    STARTUP_TIMEOUT_MS = 3 * 60 * 1000,
    STRICT_STARTUP_TIMEOUT_MS = 30 * 1000,
    MAX_RESTARTS = 5,
    FIRST_DELAY_MS = 1000,
    MAX_DELAY_MS = 32 * 1000,
    MULTIPLIER = 2,
};

static const char *const profiles[] = {"resilient", "strict", "best-effort", NULL};

/* These are in the order of CvMcpRestart. */
static const char *const restart_names[] = {"never", "on_failure", "always", NULL};

static const CvKey backoff_keys[] = {
    {"initial", &cv_shape_duration, CV_KEY_OPTIONAL},
    {"max", &cv_shape_duration, CV_KEY_OPTIONAL},
    {"multiplier", CV_NUMBER(0, 1000), CV_KEY_OPTIONAL},
    {"jitter", CV_NUMBER(0, 1), CV_KEY_OPTIONAL},
    {0},
};

static const CvKey lifecycle_keys[] = {
    {"profile", CV_ONE_OF(profiles), CV_KEY_OPTIONAL},
    {"required", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"startup_timeout", &cv_shape_duration, CV_KEY_OPTIONAL},
    {"call_timeout", &cv_shape_duration, CV_KEY_OPTIONAL},
    {"restart", CV_ONE_OF(restart_names), CV_KEY_OPTIONAL},
    {"max_restarts", CV_INTEGER(-1, 1e9), CV_KEY_OPTIONAL},
    {"backoff", CV_OBJECT(backoff_keys), CV_KEY_OPTIONAL},
    {0},
};

const CvShape cv_mcp_lifecycle_shape = {.kind = CV_SHAPE_OBJECT, .keys = lifecycle_keys};

/* As in Docker Agent, zero means the default, both here and in read_number. */
static uint64_t read_duration(const CvNode *map, const char *key, uint64_t fallback_ms)
{
    const char *text = cv_node_get_text(map, key);
    uint64_t milliseconds = 0;

    if (text)
        cv_duration_parse(text, &milliseconds, NULL);
    return milliseconds > 0 ? milliseconds : fallback_ms;
}

static double read_number(const CvNode *map, const char *key, double fallback)
{
    double value = cv_node_number(cv_node_get(map, key), 0);

    return value != 0 ? value : fallback;
}

static CvMcpRestart read_restart(const CvNode *node)
{
    const char *profile = cv_node_get_text(node, "profile");

    for (CvMcpRestart restart = CV_MCP_RESTART_NEVER; restart_names[restart]; restart++) {
        if (g_strcmp0(cv_node_get_text(node, "restart"), restart_names[restart]) == 0)
            return restart;
    }
    /* A restart waits until the server is needed, so it costs nothing after a clean exit. */
    return !profile || g_str_equal(profile, "resilient") ? CV_MCP_RESTART_ALWAYS
                                                         : CV_MCP_RESTART_NEVER;
}

CvMcpLifecycle cv_mcp_lifecycle_read(const CvNode *node)
{
    bool is_strict = g_strcmp0(cv_node_get_text(node, "profile"), "strict") == 0;
    const CvNode *backoff = cv_node_get(node, "backoff");

    return (CvMcpLifecycle){
        .is_required = cv_node_boolean(cv_node_get(node, "required"), is_strict),
        .startup_timeout_ms = read_duration(
            node, "startup_timeout", is_strict ? STRICT_STARTUP_TIMEOUT_MS : STARTUP_TIMEOUT_MS),
        .call_timeout_ms = read_duration(node, "call_timeout", 0),
        .restart = read_restart(node),
        .max_restarts = (int)read_number(node, "max_restarts", MAX_RESTARTS),
        .first_delay_ms = read_duration(backoff, "initial", FIRST_DELAY_MS),
        .max_delay_ms = read_duration(backoff, "max", MAX_DELAY_MS),
        .multiplier = read_number(backoff, "multiplier", MULTIPLIER),
        .jitter = read_number(backoff, "jitter", 0),
    };
}

bool cv_mcp_lifecycle_restarts(const CvMcpLifecycle *lifecycle, int failures, bool was_clean_exit,
                               uint64_t *delay_ms)
{
    double grown = (double)lifecycle->first_delay_ms * pow(lifecycle->multiplier, failures - 1);
    double spread = 1 + lifecycle->jitter * g_random_double_range(-1, 1);

    *delay_ms = (uint64_t)(fmin(grown, (double)lifecycle->max_delay_ms) * spread);
    if (lifecycle->max_restarts >= 0 && failures > lifecycle->max_restarts)
        return false;
    return lifecycle->restart == CV_MCP_RESTART_ALWAYS ||
           (lifecycle->restart == CV_MCP_RESTART_ON_FAILURE && !was_clean_exit);
}
