#include "harness/codex/items.h"

#include "harness/calls.h"

/* Codex picks the shell's path itself; the model can name only its kind. */
static char *unwrap_script(const char *command)
{
    g_auto(GStrv) words = NULL;
    int count = 0;
    bool is_wrapped = g_shell_parse_argv(command, &count, &words, NULL) && count == 3 &&
                      g_regex_match_simple("^/.*/(ba|z)?sh$", words[0], G_REGEX_RAW, 0) &&
                      (g_str_equal(words[1], "-lc") || g_str_equal(words[1], "-c"));

    return g_strdup(is_wrapped ? words[2] : command);
}

static json_t *add_call(json_t *calls, const char *tool, const char *key, const char *value)
{
    json_t *arguments = json_object();

    cv_json_set_text(arguments, key, value);
    json_array_append_new(calls, cv_call_new(tool, arguments));
    return arguments;
}

static void add_command(json_t *calls, const json_t *item)
{
    g_autofree char *script = unwrap_script(cv_json_get_text(item, "command"));

    cv_json_set_text(add_call(calls, "shell", "cmd", script), "cwd", cv_json_get_text(item, "cwd"));
}

/* Deleting or moving a file loses as much as overwriting it. */
static void add_change(json_t *calls, const json_t *change)
{
    const json_t *kind = json_object_get(change, "kind");
    const char *type = cv_json_get_text(kind, "type");
    const char *destination = cv_json_get_text(kind, "move_path");
    bool is_edit = g_strcmp0(type, "update") == 0 && !destination;
    json_t *arguments = add_call(calls, is_edit ? "edit_file" : "write_file", "path",
                                 cv_json_get_text(change, "path"));

    if (g_strcmp0(type, "add") == 0)
        cv_json_set_text(arguments, "content", cv_json_get_text(change, "diff"));
    if (is_edit)
        cv_json_set_text(arguments, "diff", cv_json_get_text(change, "diff"));
    if (destination)
        add_call(calls, "write_file", "path", destination);
}

json_t *cv_codex_calls(const json_t *item)
{
    g_autoptr(json_t) calls = json_array();
    const json_t *changes = json_object_get(item, "changes");

    for (size_t i = 0; i < json_array_size(changes); i++)
        add_change(calls, json_array_get(changes, i));
    if (cv_json_get_text(item, "command"))
        add_command(calls, item);
    if (cv_json_text_is(item, "type", "imageView"))
        add_call(calls, "read_file", "path", cv_json_get_text(item, "path"));
    if (cv_json_text_is(item, "type", "webSearch"))
        add_call(calls, "web_search", "query", cv_json_get_text(item, "query"));
    return json_array_size(calls) > 0 ? g_steal_pointer(&calls) : NULL;
}
