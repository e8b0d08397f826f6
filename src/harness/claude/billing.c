#include "harness/claude/billing.h"

#include <string.h>

#include "base/text.h"
#include "harness/settings.h"

enum {
    /* Claude Code remembers a key that the user approved by this many of its last characters. */
    REMEMBERED_LENGTH = 20
};

static const char key_variable[] = "ANTHROPIC_API_KEY";

static json_t *read_in(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return cv_settings_read(path);
}

static bool has_login(const char *folder)
{
    g_autoptr(json_t) saved = read_in(folder, ".credentials.json");

    return !cv_text_is_blank(g_getenv("CLAUDE_CODE_OAUTH_TOKEN")) ||
           cv_json_get_text(json_object_get(saved, "claudeAiOauth"), "accessToken");
}

static bool is_approved(const char *key, const char *folder)
{
    bool is_moved = !cv_text_is_blank(g_getenv("CLAUDE_CONFIG_DIR"));
    g_autoptr(json_t) state = read_in(is_moved ? folder : g_get_home_dir(), ".claude.json");
    const json_t *approved =
        json_object_get(json_object_get(state, "customApiKeyResponses"), "approved");
    g_autofree char *bare = g_strstrip(g_strdup(key));
    const char *end = bare + strlen(bare) - MIN(strlen(bare), REMEMBERED_LENGTH);

    return cv_json_lists(approved, end);
}

/* A server that is not Anthropic's must not be sent the login in place of its own key. */
static bool has_other_server(const char *folder)
{
    g_autoptr(json_t) settings = read_in(folder, "settings.json");
    const char *chosen = cv_json_get_text(json_object_get(settings, "env"), "ANTHROPIC_BASE_URL");
    const char *url = chosen ? chosen : g_getenv("ANTHROPIC_BASE_URL");

    return !cv_text_is_blank(url) &&
           !g_regex_match_simple("^https://api\\.anthropic\\.com/?$", url, G_REGEX_RAW, 0);
}

static const char *find_reason_for_key(const char *key, const char *folder)
{
    if (has_other_server(folder))
        return "ANTHROPIC_BASE_URL names another server";
    return is_approved(key, folder) ? "you approved that key in Claude Code" : NULL;
}

void cv_claude_choose_billing(CvLaunch *launch, const char *folder)
{
    const char *key = g_getenv(key_variable);

    if (cv_text_is_blank(key) || !has_login(folder))
        return;

    const char *reason = find_reason_for_key(key, folder);

    if (reason)
        cv_launch_note(launch, "it is billed to %s and not to your subscription, as %s",
                       key_variable, reason);
    else
        cv_launch_set_variable(launch, key_variable, NULL);
}
