#include "base/redaction.h"

#include <stdbool.h>
#include <string.h>

enum {
    SHORTEST_TOKEN = 10,
    /* An unbroken run of base64 this long is part of a key, and no word of its header. */
    SHORTEST_KEY_RUN = 16,
};

/* None can match a quote, or begin or end inside an escape of JSON. All but the first two are one
 * token, as may_hold_one sees it. */
static const char pattern[] =
    "-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
    "(?:[A-Za-z0-9+/=:,\\s]++|\\\\[nrt/]|-(?!----))*+"
    "(?:-----END [A-Z ]{11,40}-----)?"
    "|-----END [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"     /* see start_of_key_lines */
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
static bool starts_word(const char *bytes, size_t at)
{
    return at == 0 || !g_ascii_isalnum(bytes[at - 1]) || (at > 1 && bytes[at - 2] == '\\');
}

static bool is_base64(char byte)
{
    return g_ascii_isalnum(byte) || byte == '+' || byte == '/' || byte == '=';
}

/* Source code that only names the header of a key holds none. */
static bool is_bare_header(const char *match, size_t length)
{
    size_t current = 0;

    for (size_t i = 0; i < length && current < SHORTEST_KEY_RUN; i++)
        current = is_base64(match[i]) ? current + 1 : 0;
    return current < SHORTEST_KEY_RUN;
}

/* A key may have lost its first line, as in the output of `tail`. Returns where the lines of base64
 * above its last line, which is at `footer`, begin. */
static size_t start_of_key_lines(const char *bytes, size_t floor, size_t footer)
{
    size_t start = footer;

    for (size_t at = footer; at > floor && bytes[at - 1] == '\n'; start = at) {
        at -= at - 1 > floor && bytes[at - 2] == '\r' ? 2 : 1;

        size_t end = at;

        while (at > floor && is_base64(bytes[at - 1]))
            at--;
        if (at == end || (at > floor && bytes[at - 1] != '\n'))
            break;
    }
    return start;
}

/* The range holds the digits and "-./:". */
static bool is_token_byte(char byte)
{
    return g_ascii_isalpha(byte) || (byte >= '-' && byte <= ':') || byte == '_';
}

/* The pattern costs a hundred instructions a byte, so it is first tried on long tokens alone. */
static bool may_hold_one(const char *bytes, size_t length)
{
    g_autoptr(GString) tokens = g_string_new(NULL);

    for (size_t start = 0, end = 0; start < length; start = ++end) {
        while (end < length && is_token_byte(bytes[end]))
            end++;
        if (end - start >= SHORTEST_TOKEN)
            g_string_append_c(g_string_append_len(tokens, bytes + start, (gssize)(end - start)),
                              ' ');
    }
    return memmem(bytes, length, "PRIVATE KEY", strlen("PRIVATE KEY")) ||
           (tokens->len > 0 && g_regex_match(compiled(), tokens->str, 0, NULL));
}

void cv_redaction_find(const char *bytes, size_t length, GArray *spans)
{
    g_autoptr(GMatchInfo) match = NULL;
    size_t floor = 0;

    if (!may_hold_one(bytes, length))
        return;
    g_regex_match_full(compiled(), bytes, (gssize)length, 0, 0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        int first = 0;
        int end = 0;

        g_match_info_fetch_pos(match, 0, &first, &end);

        size_t start = (size_t)first;
        bool is_footer = strncmp(bytes + start, "-----END", strlen("-----END")) == 0;

        if (is_footer)
            start = start_of_key_lines(bytes, floor, start);
        floor = (size_t)end;
        if (starts_word(bytes, start) &&
            !(bytes[first] == '-' && is_bare_header(bytes + start, floor - start)))
            cv_spans_add(spans, start, floor, CV_REDACTED);
    }
}

char *cv_redact(const char *text)
{
    size_t length = strlen(text);
    g_autoptr(GArray) spans = cv_spans_new();

    cv_redaction_find(text, length, spans);
    if (spans->len == 0)
        return NULL;

    GString *redacted = g_string_new(NULL);

    cv_spans_append_masked(redacted, spans, text, 0, length);
    return g_string_free(redacted, FALSE);
}
