#include "config/expand.h"

#include "base/text.h"

typedef struct {
    CvPosition position;
    CvDiagnostics *diagnostics;
} Expansion;

static gboolean append_value(const GMatchInfo *match, GString *out, void *user)
{
    const Expansion *expansion = user;
    g_autofree char *name = g_match_info_fetch(match, 1);
    const char *value = g_getenv(name);

    if (expansion->diagnostics && cv_text_is_blank(value))
        cv_report_error(expansion->diagnostics, expansion->position,
                        "the environment variable %s is not set", name);
    g_string_append(out, value ? value : "");
    return FALSE;
}

char *cv_expand(const char *text, CvPosition position, CvDiagnostics *diagnostics)
{
    g_autoptr(GRegex) variable = g_regex_new(
        "\\$(?|\\{(?:env\\.)?([A-Za-z_]\\w*)\\}|([A-Za-z_]\\w*))", G_REGEX_RAW, 0, NULL);
    Expansion expansion = {position, diagnostics};

    return g_regex_replace_eval(variable, text, -1, 0, 0, append_value, &expansion, NULL);
}

char *cv_expand_template(const char *text)
{
    g_autoptr(GRegex) variable =
        g_regex_new("\\$\\{env\\.([A-Za-z_]\\w*)\\}", G_REGEX_RAW, 0, NULL);
    Expansion expansion = {0};

    return g_regex_replace_eval(variable, text, -1, 0, 0, append_value, &expansion, NULL);
}
