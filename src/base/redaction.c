#include "base/redaction.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum {
    SHORTEST_TOKEN = 10,
    /* An unbroken run of base64 this long is part of a key, and no word of its header. */
    SHORTEST_KEY_RUN = 16,
};

/* None can match a quote, or begin or end inside an escape of JSON. All but the first are one
 * token, as may_hold_one sees it. */
static const char pattern[] =
    "-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
    "(?:[A-Za-z0-9+/=:,\\s]++|\\\\[nrt/]|-(?!----))*+"
    "(?:-----END [A-Z ]{11,40}-----)?"
    "|gh[pousr]_[A-Za-z0-9]{36,}+|github_pat_\\w{22,}+"     /* GitHub */
    "|gl(?:pat|ptt|rt|dt)-[\\w-]{20,}+"                     /* GitLab */
    "|(?:AKIA|ASIA)[A-Z0-9]{16}\\b"                         /* AWS */
    "|AIza[\\w-]{35}|ya29\\.[\\w-]{30,}+|GOCSPX-[\\w-]{28}" /* Google */
    "|sk-(?:ant|proj|svcacct|admin|or-v1)-[\\w-]{32,}+"     /* model providers */
    "|sk-[A-Za-z0-9]{48}\\b|gsk_[A-Za-z0-9]{52}|xai-[A-Za-z0-9]{80}|hf_[A-Za-z0-9]{34}\\b"
    "|[sr]k_(?:live|test)_[A-Za-z0-9]{16,}+"                      /* Stripe */
    "|xox[abeprs]-[A-Za-z0-9-]{10,}+|xapp-\\d-[A-Za-z0-9-]{10,}+" /* Slack */
    "|https://hooks\\.slack\\.com/services/[\\w/]{20,}+"
    "|dckr_[op]at_[\\w-]{20,}+|npm_[A-Za-z0-9]{36}\\b|pypi-AgE[\\w-]{50,}+" /* registries */
    "|SG\\.[\\w-]{22}\\.[\\w-]{43}|do[opr]_v1_[a-f0-9]{64}|shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}"
    "|hv[sb]\\.[\\w-]{24,}+|AGE-SECRET-KEY-1[A-Z0-9]{58}"
    "|eyJ[\\w-]{10,2000}+\\.eyJ[\\w-]{10,}+\\.[\\w-]{10,}+"; /* a JWT */

static GRegex *compiled(void)
{
    static GRegex *regex;

    if (g_once_init_enter(&regex))
        g_once_init_leave(&regex, g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL));
    return regex;
}

/* A letter after a backslash does not count: in JSON, a line starts after the n of "\n". */
static bool starts_word(const char *text, int at)
{
    return at == 0 || !g_ascii_isalnum(text[at - 1]) || (at > 1 && text[at - 2] == '\\');
}

/* Source code that only names the header of a key holds none. */
static bool is_bare_header(const char *match)
{
    size_t longest = 0;
    size_t current = 0;

    for (const char *at = match; *at; at++) {
        current = g_ascii_isalnum(*at) || *at == '+' || *at == '/' ? current + 1 : 0;
        longest = MAX(longest, current);
    }
    return *match == '-' && longest < SHORTEST_KEY_RUN;
}

static gboolean replace(const GMatchInfo *match, GString *out, void *has_replaced)
{
    g_autofree char *found = g_match_info_fetch(match, 0);
    int start = 0;

    g_match_info_fetch_pos(match, 0, &start, NULL);

    bool is_secret = starts_word(g_match_info_get_string(match), start) && !is_bare_header(found);

    g_string_append(out, is_secret ? CV_REDACTED : found);
    *(bool *)has_replaced |= is_secret;
    return FALSE;
}

/* The range holds the digits and "-./:". */
static bool is_token_byte(char byte)
{
    return g_ascii_isalpha(byte) || (byte >= '-' && byte <= ':') || byte == '_';
}

/* The pattern costs a hundred instructions a byte, so it is first tried on long tokens alone. */
static bool may_hold_one(const char *text)
{
    g_autoptr(GString) tokens = g_string_new(NULL);

    while (*text) {
        const char *end = text;

        while (is_token_byte(*end))
            end++;
        if (end - text >= SHORTEST_TOKEN)
            g_string_append_c(g_string_append_len(tokens, text, end - text), ' ');
        text = *end ? end + 1 : end;
    }
    return tokens->len > 0 &&
           (strstr(tokens->str, "-----BEGIN") || g_regex_match(compiled(), tokens->str, 0, NULL));
}

char *cv_redact(const char *text)
{
    bool has_replaced = false;

    if (!may_hold_one(text))
        return NULL;

    g_autofree char *result =
        g_regex_replace_eval(compiled(), text, -1, 0, 0, replace, &has_replaced, NULL);

    return has_replaced ? g_steal_pointer(&result) : NULL;
}
