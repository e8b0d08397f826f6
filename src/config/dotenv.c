#include "config/dotenv.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"

enum {
    MAX_FILE_BYTES = 1024 * 1024
};

/* One blank line, comment or assignment. A quoted value may span lines. */
static const char entry_pattern[] =
    "[ \\t]*(?:(?:export[ \\t]+)?(?<name>[A-Za-z_][\\w.-]*)[ \\t]*=[ \\t]*+"
    "(?:'(?<single>[^']*)'|\"(?<double>(?:[^\"\\\\]++|\\\\.)*+)\"|(?!['\"])(?<bare>[^\\r\\n]*?)))?"
    "[ \\t]*(?:(?<![^ \\t\\r\\n'\"])#[^\\r\\n]*)?(?:\\r\\n|\\r|\\n|\\z)";

static gboolean append_unescaped(const GMatchInfo *match, GString *out, void *user G_GNUC_UNUSED)
{
    g_autofree char *escaped = g_match_info_fetch(match, 1);

    g_string_append(out, escaped[0] == 'n' ? "\n" : escaped);
    return FALSE;
}

/* At most one of the three forms matched; the others are empty or NULL. */
static char *read_value(const GMatchInfo *match, const GRegex *escape)
{
    g_autofree char *bare = g_match_info_fetch_named(match, "bare");
    g_autofree char *single = g_match_info_fetch_named(match, "single");
    g_autofree char *quoted = g_match_info_fetch_named(match, "double");
    g_autofree char *unescaped =
        g_regex_replace_eval(escape, quoted ? quoted : "", -1, 0, 0, append_unescaped, NULL, NULL);

    return g_strconcat(bare ? bare : "", single ? single : "", unescaped, NULL);
}

static CvPosition line_of(const char *path, const char *text, const char *place)
{
    return (CvPosition){g_intern_string(path), cv_text_line_number(text, place), 1};
}

/* Returns what follows the entry at `entry`, or NULL if it is malformed. */
static const char *apply_entry(const GRegex *pattern, const GRegex *escape, const char *entry,
                               gssize length)
{
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;

    if (!g_regex_match_full(pattern, entry, length, 0, G_REGEX_MATCH_ANCHORED, &match, NULL))
        return NULL;

    g_autofree char *name = g_match_info_fetch_named(match, "name");
    g_autofree char *value = read_value(match, escape);

    if (name && *name)
        g_setenv(name, value, TRUE);
    g_match_info_fetch_pos(match, 0, NULL, &end);
    return entry + end;
}

static void apply_entries(const char *path, const char *text, CvDiagnostics *diagnostics)
{
    g_autoptr(GRegex) pattern = g_regex_new(entry_pattern, G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) escape = g_regex_new("\\\\([n\"\\\\$])", 0, 0, NULL);
    const char *end = text + strlen(text);

    for (const char *entry = text; *entry;) {
        const char *next = apply_entry(pattern, escape, entry, end - entry);

        if (!next)
            cv_report_error(diagnostics, line_of(path, text, entry),
                            "expected NAME=value, with any quote closed");
        entry = next ? next : strchrnul(entry + 1, '\n');
    }
}

void cv_dotenv_load(const char *path, CvDiagnostics *diagnostics)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) content = cv_file_read(path, MAX_FILE_BYTES, &error);
    const char *invalid = NULL;

    if (!content) {
        cv_report_error(diagnostics, (CvPosition){.source = "--env-from-file"}, "%s",
                        error->message);
        return;
    }
    cv_file_apply_byte_order_mark(content);
    g_string_replace(content, "\r\n", "\n", 0); /* also inside a value of several lines */
    if (g_utf8_validate_len(content->str, content->len, &invalid))
        apply_entries(path, content->str, diagnostics);
    else
        cv_report_error(diagnostics, line_of(path, content->str, invalid),
                        "this line is in a legacy encoding, or is no text; save the file as UTF-8");
}
