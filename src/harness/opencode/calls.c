#include "harness/opencode/calls.h"

#include <string.h>

#include "harness/calls.h"

/* The gate says "list" for a read of a folder. */
static const CvToolName tool_names[] = {
    {"bash", "shell", {{"command", "cmd"}, {"workdir", "cwd"}}},
    {"read", "read_file", {{"filePath", "path"}}},
    {"list", "list_directory", {{"filePath", "path"}}},
    {"write", "write_file", {{"filePath", "path"}}},
    {"edit", "edit_file", {{"filePath", "path"}}},
    {"grep", "search_files_content", {{"pattern", "query"}}},
    {"glob", "directory_tree", {{0}}},
    {"todowrite", "update_todos", {{0}}},
    {"webfetch", "fetch", {{"url", "urls"}}},
    {"websearch", "web_search", {{0}}},
    {0},
};

/* The path is what is left of the line once JavaScript has trimmed it. */
static const char patch_header[] = "^\\*\\*\\* (Add File|Update File|Delete File|Move to):"
                                   "[\\t\\x0b-\\r\\p{Zs}\\x{2028}\\x{2029}\\x{FEFF}]*+([^\\n]*?)"
                                   "[\\t\\x0b-\\r\\p{Zs}\\x{2028}\\x{2029}\\x{FEFF}]*$";

/* Deleting or moving a file loses as much as overwriting it. */
static void add_change(json_t *calls, const GMatchInfo *header)
{
    g_autofree char *kind = g_match_info_fetch(header, 1);
    g_autofree char *path = g_match_info_fetch(header, 2);

    if (strcmp(kind, "Move to") == 0 && json_array_size(calls) > 0)
        cv_json_set_text(json_array_get(calls, json_array_size(calls) - 1), "tool", "write_file");
    json_array_append_new(calls,
                          cv_call_new(strcmp(kind, "Update File") == 0 ? "edit_file" : "write_file",
                                      json_pack("{so}", "path", cv_json_text(path))));
}

/* A patch that cannot be read gives no calls, and so is refused. */
static json_t *translate_patch(const char *patch)
{
    g_autoptr(GRegex) pattern =
        g_regex_new(patch_header, G_REGEX_MULTILINE | G_REGEX_NEWLINE_LF, 0, NULL);
    g_autoptr(GMatchInfo) header = NULL;
    json_t *calls = json_array();

    for (g_regex_match(pattern, patch ? patch : "", 0, &header); g_match_info_matches(header);
         g_match_info_next(header, NULL))
        add_change(calls, header);
    return calls;
}

/* To opencode "~" is a name like any other. */
static void keep_tilde_literal(json_t *arguments, const char *key)
{
    const char *written = cv_json_get_text(arguments, key);
    g_autofree char *literal = g_strconcat("./", written, NULL);

    if (written && written[0] == '~')
        cv_json_set_text(arguments, key, literal);
}

static json_t *translate(const char *tool, const json_t *input)
{
    if (g_strcmp0(tool, "apply_patch") == 0)
        return translate_patch(cv_json_get_text(input, "patchText"));
    /* opencode reports a call to a hidden tool, or with unreadable arguments, under this name. */
    if (g_strcmp0(tool, "invalid") == 0)
        return cv_calls_translate(tool_names, cv_json_get_text(input, "tool"), NULL);
    /* With nothing to replace, an edit makes a file. */
    if (g_strcmp0(tool, "edit") == 0 && cv_json_text_is(input, "oldString", ""))
        return cv_calls_translate(tool_names, "write", input);
    return cv_calls_translate(tool_names, tool, input);
}

json_t *cv_opencode_calls(const char *tool, const json_t *input)
{
    json_t *calls = translate(tool, input);

    for (size_t i = 0; i < json_array_size(calls); i++) {
        json_t *arguments = json_object_get(json_array_get(calls, i), "arguments");

        keep_tilde_literal(arguments, "path");
        keep_tilde_literal(arguments, "cwd");
    }
    return calls;
}
