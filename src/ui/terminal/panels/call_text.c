#include "ui/terminal/panels/call_text.h"

#include <string.h>

#include "base/text.h"
#include "ui/terminal/text/diff.h"

enum {
    SUBJECT_CHARACTERS = 240,
    CONTEXT_LINES = 3,
    /* The signs that start a line of details, besides a diff's '+', '-' and ' '. */
    SIGN_COMMAND = '$',
    SIGN_ARGUMENT = ':',
    SIGN_MORE = '>',  /* a further line of an argument */
    SIGN_BREAK = '@', /* a remark between the parts of a diff */
};

static void append_words(GString *out, const json_t *value)
{
    if (json_is_string(value))
        g_string_append_printf(out, " %s", json_string_value(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        append_words(out, json_array_get(value, i));
}

char *cv_call_text_subject(const json_t *arguments)
{
    static const char *const telling_keys[] = {"cmd",  "command", "query", "path",    "paths",
                                               "urls", "agent",   "task",  "thought", "message"};
    g_autoptr(GString) words = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(telling_keys); i++) {
        if (strcmp(telling_keys[i], "task") == 0 && words->len > 0 &&
            json_object_get(arguments, "task"))
            g_string_append_c(words, ':');
        append_words(words, json_object_get(arguments, telling_keys[i]));
    }
    if (words->len == 0)
        append_words(words, json_object_iter_value(json_object_iter((json_t *)arguments)));
    return cv_text_one_line(words->str, SUBJECT_CHARACTERS);
}

bool cv_call_text_is_edit(const char *tool)
{
    return g_strcmp0(tool, "edit_file") == 0 || g_strcmp0(tool, "write_file") == 0;
}

/* A NUL must not hide what follows it. */
static char *whole_text(const json_t *value)
{
    if (!json_is_string(value))
        return cv_json_dump(value);
    return g_utf8_make_valid(json_string_value(value), (gssize)json_string_length(value));
}

static const char *next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');

    return *end ? end + 1 : end;
}

static void append_line(GString *out, const char *line)
{
    g_string_append_len(out, line, (gssize)strcspn(line, "\n"));
    g_string_append_c(out, '\n');
}

/* A patch's lines have signs of their own, except for its headers. */
static void append_patch(GString *out, const char *patch)
{
    for (const char *line = patch; *line; line = next_line(line)) {
        if (!strchr("+- ", *line))
            g_string_append_c(out, SIGN_BREAK);
        append_line(out, line);
    }
}

static void append_signed(GString *out, char first_sign, char sign, const char *text)
{
    for (const char *line = text; *line; line = next_line(line)) {
        g_string_append_c(out, line == text ? first_sign : sign);
        append_line(out, line);
    }
}

static void append_argument(GString *out, const char *key, const json_t *value)
{
    g_autofree char *text = whole_text(value);
    g_autofree char *labelled = g_strdup_printf("%s: %s", key, text);

    /* A command keeps its CRLFs, as `cmd` does: a shell treats the CR as part of a word. */
    if (strcmp(key, "command") != 0)
        cv_line_ends_fold(labelled);
    append_signed(out, SIGN_ARGUMENT, SIGN_MORE, labelled);
}

/* Returns the owned text of a string member, which it removes, or NULL. */
static char *take_text(json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    char *text = json_is_string(value) ? whole_text(value) : NULL;

    if (text)
        json_object_del(object, key);
    return text;
}

/* The names are covey's and pi's, Claude Code's, and opencode's. */
static void take_replacement(GString *out, json_t *edit)
{
    static const char *const names[][2] = {
        {"oldText", "newText"}, {"old_string", "new_string"}, {"oldString", "newString"}};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (!cv_json_get_text(edit, names[i][0]) || !cv_json_get_text(edit, names[i][1]))
            continue;

        g_autofree char *before = take_text(edit, names[i][0]);
        g_autofree char *after = take_text(edit, names[i][1]);

        if (out->len > 0)
            g_string_append_printf(out, "%c⋯\n", SIGN_BREAK);
        cv_diff_append(out, before, after);
    }
}

/* Removes from `arguments` exactly the members that the diff shows. */
static void take_diff(GString *out, json_t *arguments)
{
    g_autofree char *content = take_text(arguments, "content");
    g_autofree char *patch = take_text(arguments, "diff");
    json_t *edits = json_object_get(arguments, "edits");
    size_t emptied = 0;

    cv_line_ends_fold(content);
    cv_line_ends_fold(patch);
    append_signed(out, '+', '+', content ? content : "");
    append_patch(out, patch ? patch : "");
    take_replacement(out, arguments);
    for (size_t i = 0; i < json_array_size(edits); i++) {
        json_t *edit = json_array_get(edits, i);

        take_replacement(out, edit);
        emptied += json_is_object(edit) && json_object_size(edit) == 0;
    }
    if (emptied > 0 && emptied == json_array_size(edits))
        json_object_del(arguments, "edits");
}

char *cv_call_text_details(const char *tool, const json_t *arguments)
{
    g_autoptr(json_t) rest = json_deep_copy(arguments);
    g_autoptr(GString) diff = g_string_new(NULL);
    g_autofree char *command = take_text(rest, "cmd");
    GString *out = g_string_new(NULL);
    const char *key = NULL;
    json_t *value = NULL;

    append_signed(out, SIGN_COMMAND, SIGN_COMMAND, command ? command : "");
    if (cv_call_text_is_edit(tool))
        take_diff(diff, rest);
    json_object_foreach (rest, key, value)
        append_argument(out, key, value);
    g_string_append(out, diff->str);
    return g_string_free(out, FALSE);
}

static bool is_near_change(char *const *lines, size_t index)
{
    for (size_t i = index - MIN(index, CONTEXT_LINES); lines[i] && i <= index + CONTEXT_LINES;
         i++) {
        if (lines[i][0] == '+' || lines[i][0] == '-')
            return true;
    }
    return false;
}

/* Each run of lines that are far from any change is replaced by a line that counts them. */
static void append_changes(GString *out, const char *diff)
{
    g_auto(GStrv) lines = g_strsplit_set(diff, "\n", -1);
    size_t skipped = 0;

    /* The last item, after the last newline, is empty. */
    for (size_t i = 0; lines[i]; i++) {
        if (*lines[i] && !is_near_change(lines, i)) {
            skipped++;
            continue;
        }
        if (skipped > 0)
            g_string_append_printf(out, "%c⋯ %zu unchanged line%s\n", SIGN_BREAK, skipped,
                                   cv_plural(skipped));
        skipped = 0;
        append_line(out, lines[i]);
    }
}

char *cv_call_text_rewrite_details(const json_t *arguments, const char *old_text)
{
    g_autoptr(json_t) rest = json_deep_copy(arguments);
    g_autofree char *after = take_text(rest, "content");
    g_autofree char *before = g_strdup(old_text);
    g_autofree char *others = cv_call_text_details("write_file", rest);
    g_autoptr(GString) diff = g_string_new(NULL);
    GString *out = g_string_new(others);

    cv_line_ends_fold(before);
    cv_line_ends_fold(after);
    if (after)
        cv_diff_append(diff, before, after);
    append_changes(out, diff->str);
    return g_string_free(out, FALSE);
}

/* Only the end is cut, as each line needs the sign that it starts with. */
char *cv_call_text_brief_details(const char *tool, const json_t *arguments, size_t max_bytes)
{
    g_autofree char *details = cv_call_text_details(tool, arguments);
    size_t length = strlen(details);
    size_t kept = cv_text_fit(details, length, max_bytes);

    if (kept == length)
        return g_steal_pointer(&details);
    return g_strdup_printf("%.*s\n%c… %zu more bytes\n", (int)kept, details, SIGN_BREAK,
                           length - kept);
}

static void lay_out_line(CvPage *page, const char *margin, char sign, const char *text)
{
    static const struct {
        char sign;
        char shown[3];
        CvInk ink;
    } kinds[] = {
        {'+', "+ ", CV_INK_GOOD},          {'-', "- ", CV_INK_BAD},
        {' ', "  ", CV_INK_FAINT},         {SIGN_COMMAND, "$ ", CV_INK_BOLD},
        {SIGN_ARGUMENT, "", CV_INK_PLAIN}, {SIGN_MORE, "  ", CV_INK_PLAIN},
        {SIGN_BREAK, "", CV_INK_FAINT},
    };
    size_t kind = 0;

    while (kind + 1 < G_N_ELEMENTS(kinds) && kinds[kind].sign != sign)
        kind++;

    g_autofree char *label = g_strconcat(margin, kinds[kind].shown, NULL);

    cv_page_add_labelled(page, kinds[kind].ink, label, kinds[kind].ink, text);
}

void cv_call_text_lay_out(CvPage *page, const char *margin, const char *details, CvCallPart part)
{
    static const char diff_signs[] = {'+', '-', ' ', SIGN_BREAK, '\0'};

    for (const char *line = details; *line; line = next_line(line)) {
        if (*line == '\n' || (part == CV_CALL_DIFF && !strchr(diff_signs, *line)))
            continue;

        g_autofree char *text = g_strndup(line + 1, strcspn(line + 1, "\n"));

        lay_out_line(page, margin, *line, text);
    }
}
