#include "model/placeholders.h"

#include <string.h>

#include "base/error.h"

static const char task_id_pattern[] = "^Background agent task started with ID: (\\S+)";

typedef struct {
    json_t *values;
    GRegex *placeholder;
    GError *error;
} Filler;

static void note_task_id(json_t *task_ids, const GRegex *pattern, const char *result)
{
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(pattern, result, 0, &match))
        return;

    g_autofree char *id = g_match_info_fetch(match, 1);

    json_array_append_new(task_ids, cv_json_text(id));
}

static json_t *collect_values(CvMessage *const *turn, size_t count)
{
    g_autoptr(GRegex) task_id = g_regex_new(task_id_pattern, 0, 0, NULL);
    json_t *results = json_array();
    json_t *task_ids = json_array();
    json_t *notices = json_array();

    for (size_t i = 0; i < count; i++) {
        if (turn[i]->call_count > 0)
            json_array_clear(results);
        if (turn[i]->role == CV_ROLE_TOOL) {
            json_array_append_new(results, cv_json_text(turn[i]->text));
            note_task_id(task_ids, task_id, turn[i]->text);
        }
        /* A notice is a line of explanation, and then JSON. */
        if (turn[i]->role == CV_ROLE_NOTICE)
            json_array_append_new(notices, cv_json_text(strchr(turn[i]->text, '{')));
    }
    return json_pack("{so so so so}", "message", cv_json_text(turn[0]->text), "results", results,
                     "task_ids", task_ids, "notices", notices);
}

static void append_value(GString *out, const json_t *value)
{
    if (!json_is_string(value)) {
        cv_json_append(out, value);
        return;
    }

    g_autofree char *text = g_strchomp(g_strdup(json_string_value(value)));

    g_string_append(out, text);
}

static json_t *member(json_t *value, const char *name)
{
    guint64 index = 0;

    if (json_is_array(value) && g_ascii_string_to_unsigned(name, 10, 0, G_MAXINT, &index, NULL))
        return json_array_get(value, index);
    return json_object_get(value, name);
}

/* Appends the value at `path` in `value`, or returns false if there is none. A path continues into
 * a string that holds JSON. A list gives a line for each item, unless the next name is an index. */
static bool append_path(GString *out, json_t *value, char *const *path)
{
    const char *name = *path;
    bool picks_item = name && g_ascii_isdigit(*name);

    if (!value)
        return false;
    if (json_is_array(value) && !picks_item) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            g_string_append(out, i > 0 ? "\n" : "");
            if (!append_path(out, json_array_get(value, i), path))
                return false;
        }
        return true;
    }
    if (!name) {
        append_value(out, value);
        return true;
    }
    if (!json_is_string(value))
        return append_path(out, member(value, name), path + 1);

    g_autoptr(json_t) inner = cv_json_object_or_empty(json_string_value(value));

    return append_path(out, inner, path);
}

static gboolean fill_placeholder(const GMatchInfo *match, GString *out, void *user)
{
    Filler *filler = user;
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_auto(GStrv) path = g_strsplit(name, ".", -1);

    if (!append_path(out, filler->values, path) && !filler->error)
        cv_fail(&filler->error, "nothing in the conversation matches the script's {{%s}}", name);
    return FALSE;
}

static void fill_in_place(Filler *filler, json_t *value)
{
    const char *key = NULL;
    json_t *item = NULL;

    if (json_is_string(value)) {
        g_autofree char *filled =
            g_regex_replace_eval(filler->placeholder, json_string_value(value), -1, 0, 0,
                                 fill_placeholder, filler, NULL);

        json_string_set(value, filled);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        fill_in_place(filler, json_array_get(value, i));
    json_object_foreach (value, key, item)
        fill_in_place(filler, item);
}

json_t *cv_placeholders_fill(json_t *step, CvMessage *const *turn, size_t count, GError **error)
{
    g_autoptr(json_t) filled = json_deep_copy(step);
    g_autoptr(json_t) values = collect_values(turn, count);
    g_autoptr(GRegex) placeholder = g_regex_new("\\{\\{\\s*(\\w[\\w.]*)\\s*\\}\\}", 0, 0, NULL);
    Filler filler = {values, placeholder, NULL};

    fill_in_place(&filler, filled);
    if (!filler.error)
        return g_steal_pointer(&filled);
    g_propagate_error(error, filler.error);
    return NULL;
}
