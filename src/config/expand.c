#include "config/expand.h"

#include <string.h>

#include "base/text.h"
#include "config/expression.h"

enum {
    MAX_SHOWN_CHARACTERS = 60
};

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
    /* "(?|" numbers the groups of each branch alike, so the name is always the first. */
    g_autoptr(GRegex) variable = g_regex_new(
        "\\$(?|\\{(?:env\\.)?([A-Za-z_]\\w*)\\}|([A-Za-z_]\\w*))", G_REGEX_RAW, 0, NULL);
    Expansion expansion = {position, diagnostics};

    return g_regex_replace_eval(variable, text, -1, 0, 0, append_value, &expansion, NULL);
}

char *cv_expand_command(const char *text, json_t *arguments)
{
    GString *out = g_string_new(NULL);

    for (const char *opening = strstr(text, "${"); opening; opening = strstr(text, "${")) {
        const char *end = opening + 2;
        g_autofree char *value = cv_expression_evaluate(end, arguments, &end);

        g_string_append_len(out, text, opening - text);
        g_string_append(out, value ? value : "${");
        text = end;
    }
    return g_string_free(g_string_append(out, text), FALSE);
}

char *cv_expand_template(const char *text)
{
    return cv_expand_command(text, NULL);
}

/* Prompts often quote code, where ${HOME}, ${process.env.A} and ${{ env.A }} are just text. */
static void check_expressions(const char *text, json_t *arguments, CvPosition position,
                              CvDiagnostics *diagnostics)
{
    g_autofree char *pattern =
        g_strdup_printf("\\$\\{([^{}]{0,200}(?<![\\w.])(?:%s)[^}]{0,200})\\}",
                        arguments ? "env[.[]|args\\b" : "env[.[]");
    g_autoptr(GRegex) meant = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(meant, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *written = g_match_info_fetch(match, 0);
        g_autofree char *shown = cv_text_one_line(written, MAX_SHOWN_CHARACTERS);
        const char *end = NULL;
        int start = 0;

        g_match_info_fetch_pos(match, 1, &start, NULL);

        g_autofree char *value = cv_expression_evaluate(text + start, arguments, &end);

        if (!value)
            cv_report_lack(diagnostics, position, "the expression %s", shown);
    }
}

void cv_check_template(const char *text, CvPosition position, CvDiagnostics *diagnostics)
{
    check_expressions(text, NULL, position, diagnostics);
}

void cv_check_command(const char *text, CvPosition position, CvDiagnostics *diagnostics)
{
    g_autoptr(json_t) no_words = json_array();

    check_expressions(text, no_words, position, diagnostics);
}
