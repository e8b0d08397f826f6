#include "base/redaction.h"

#include <stdbool.h>
#include <string.h>

enum {
    SHORTEST_TOKEN = 10,
    /* An unbroken run of base64 this long is part of a key, and not a word of its header. */
    SHORTEST_KEY_RUN = 16,
    /* All lines of a key but its last are longer than this, and no farther apart than the gap. */
    SHORTEST_KEY_LINE = 48,
    LONGEST_KEY_GAP = 512,
};

/* No alternative can match a quote, or begin or end inside a JSON escape. Each but the first two
 * matches a single token, as may_hold_one defines it. */
static const char pattern[] =
    "-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
    "(?:[A-Za-z0-9+/=:,\\s]++|\\\\[nrt/]|-(?!----))*+"
    "(?:-----END [A-Z ]{11,40}-----)?"
    "|-----END [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"     /* see add_key_lines */
    "|gh[pousr]_[A-Za-z0-9]{36,}+|github_pat_\\w{22,}+"     /* GitHub */
    "|eC1hY2Nlc3MtdG9rZW46[A-Za-z0-9+/]{20,}+=*+"           /* its token as CI stores it for git */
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
    static void *regex;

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

/* Source code that only mentions the header of a key does not hold a key. */
static bool is_bare_header(const char *match, size_t length)
{
    size_t current = 0;

    for (size_t i = 0; i < length && current < SHORTEST_KEY_RUN; i++)
        current = is_base64(match[i]) ? current + 1 : 0;
    return current < SHORTEST_KEY_RUN;
}

/* Adds the base64 from `start` up to `end` if it may be a line of a key, and returns its length. */
static size_t add_key_run(const char *bytes, size_t start, size_t end, GArray *spans)
{
    bool has_upper = false;
    bool has_lower = false;

    if (start > 0 && start < end && bytes[start - 1] == '\\')
        start += strlen(bytes[start] == 'u' ? "u000a" : "n");
    for (size_t i = start; i < end; i++) {
        has_upper |= g_ascii_isupper(bytes[i]);
        has_lower |= g_ascii_islower(bytes[i]);
    }
    if (!has_upper || !has_lower || end - start < SHORTEST_KEY_RUN)
        return 0;
    cv_spans_add(spans, start, end, CV_REDACTED);
    return end - start;
}

/* A key's lines may stand among other text: the quotes of source code, a comment's marks or the
 * names that `grep` prints. Adds those that follow a header, or come before a footer, at `from`. */
static void add_key_lines(const char *bytes, size_t length, size_t from, bool goes_back,
                          GArray *spans)
{
    guint before = spans->len;
    size_t room = goes_back ? from : length - from;
    size_t last_line = 0;

    for (size_t at = 0, run = 0, dashes = 0; at <= room && dashes < strlen("-----"); at++) {
        int byte = at == room ? '\0' : bytes[goes_back ? from - at - 1 : from + at];

        dashes = byte == '-' ? dashes + 1 : 0;
        if (is_base64((char)byte)) {
            run++;
            continue;
        }

        size_t start = goes_back ? from - at : from + at - run;

        if (add_key_run(bytes, start, start + run, spans) >= SHORTEST_KEY_LINE)
            last_line = at;
        if (at - last_line > LONGEST_KEY_GAP)
            break;
        run = 0;
    }
    if (last_line == 0)
        g_array_set_size(spans, before);
}

/* The match is a footer alone, or else a header and as much of a plain key as follows it. */
static void add_key(const char *bytes, size_t length, size_t start, size_t end, GArray *spans)
{
    const char *footer = memmem(bytes + start, end - start, "-----END", strlen("-----END"));

    if (!is_bare_header(bytes + start, end - start))
        cv_spans_add(spans, start, end, CV_REDACTED);
    if (footer == bytes + start)
        add_key_lines(bytes, length, start, true, spans);
    else if (!footer)
        add_key_lines(bytes, length, end, false, spans);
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

    if (!may_hold_one(bytes, length))
        return;
    g_regex_match_full(compiled(), bytes, (gssize)length, 0, 0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        int first = 0;
        int end = 0;

        g_match_info_fetch_pos(match, 0, &first, &end);

        if (bytes[first] == '-')
            add_key(bytes, length, (size_t)first, (size_t)end, spans);
        else if (starts_word(bytes, (size_t)first))
            cv_spans_add(spans, (size_t)first, (size_t)end, CV_REDACTED);
    }
    cv_spans_sort(spans);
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
