#include "config/trust_settings.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "config/document.h"
#include "config/text_file.h"

typedef struct {
    const char *folder; /* of the team file, resolved */
    GArray *settings;
    GPtrArray *digested; /* a line for each setting that goes into the digest */
} Review;

/* Notes the scalar `value` of the setting `name`, unless it is harmless. */
typedef void (*CheckFn)(Review *review, const char *name, const CvNode *value);

/* A row of a table, which ends with a row that has no names. Each item of a list is judged as the
 * key's only value would be. */
typedef struct HarmlessKey {
    const char *names;              /* separated by spaces, or "*" for any */
    CheckFn check;                  /* NULL if a scalar needs trust */
    const struct HarmlessKey *keys; /* NULL if a mapping needs trust */
    bool is_digested; /* it restricts other settings, so a change may widen what was trusted */
} HarmlessKey;

static bool is_among(const char *word, const char *words)
{
    g_auto(GStrv) list = g_strsplit(words, " ", 0);

    return g_strv_contains((const char *const *)list, word);
}

static void add_to_digest(Review *review, const char *name, const CvNode *value)
{
    g_autoptr(json_t) pair = json_pack("[oo]", cv_json_text(name), cv_node_to_json(value));

    g_ptr_array_add(review->digested, cv_json_dump(pair));
}

static void need_trust(Review *review, const char *name, const CvNode *value)
{
    g_autoptr(json_t) json = cv_node_to_json(value);
    CvTrustSetting setting = {g_strdup(name), cv_json_dump(json), value->position.line};

    g_array_append_val(review->settings, setting);
    add_to_digest(review, name, value);
}

static void check_nothing(Review *review G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
                          const CvNode *value G_GNUC_UNUSED)
{
}

/* Whether an expression parses may depend on the variables, so any mention after a "${" counts. */
static void check_template(Review *review, const char *name, const CvNode *value)
{
    const char *opening = strstr(value->text, "${");

    if (!opening || !g_regex_match_simple("env\\s*[.[]", opening, G_REGEX_RAW, 0))
        return;

    g_auto(GStrv) lines = g_strsplit(value->text, "\n", 0);
    g_autoptr(GString) shown = g_string_new(NULL);

    for (char **line = lines; *line; line++) {
        if (strstr(*line, "${") || strstr(*line, "env"))
            g_string_append_printf(shown, "%s%s", shown->len > 0 ? " … " : "", *line);
    }
    add_to_digest(review, name, value);
    need_trust(review, name,
               &(CvNode){CV_NODE_SCALAR, value->position, shown->str, .is_quoted = true});
}

/* Returns the owned path that `written` leads to, or NULL if that is not in the team's folder. */
static char *resolve_inside(const Review *review, const char *written)
{
    g_autofree char *path = cv_path_resolve(review->folder, written, NULL);

    return path && cv_path_below(review->folder, path) ? g_steal_pointer(&path) : NULL;
}

/* Like resolve_inside, but only for a file with a prose name, which excludes .env and key files. */
static char *resolve_prose(const Review *review, const char *written)
{
    g_autofree char *path = resolve_inside(review, written);

    if (!path || !g_regex_match_simple("/[^./][^/]*\\.(md|txt)\\z", path, G_REGEX_RAW, 0))
        return NULL;
    return g_steal_pointer(&path);
}

static void check_instruction_file(Review *review, const char *name, const CvNode *value)
{
    g_autofree char *path = resolve_inside(review, value->text);
    g_autofree char *prose = resolve_prose(review, value->text);
    g_autofree char *text = path ? cv_text_file_read(path, NULL) : NULL;

    if (!prose || !text)
        need_trust(review, name, value);
    if (text)
        check_template(review, name,
                       &(CvNode){CV_NODE_SCALAR, value->position, text, .is_quoted = true});
}

/* A prompt file is also looked for above the working directory and in the home folder. */
static void check_prompt_file(Review *review, const char *name, const CvNode *value)
{
    if (is_among(value->text, "AGENTS.md CLAUDE.md GEMINI.md"))
        return;

    g_autofree char *own = resolve_prose(review, value->text);
    g_autofree char *in_home = cv_path_absolute(g_get_home_dir(), value->text);

    if (!own || !g_file_test(own, G_FILE_TEST_IS_REGULAR) ||
        g_file_test(in_home, G_FILE_TEST_EXISTS))
        need_trust(review, name, value);
}

/* A model's name may hold variables. That of a scripted model is a path, with or without its
 * provider before it. */
static void check_model(Review *review, const char *name, const CvNode *value)
{
    g_auto(GStrv) members = g_strsplit(value->text, ",", 0);
    bool is_plain = !strchr(value->text, '$');

    for (char **member = members; *member; member++) {
        const char *slash = strchr(g_strstrip(*member), '/');
        g_autofree char *whole = resolve_inside(review, *member);
        g_autofree char *rest = resolve_inside(review, slash ? slash + 1 : *member);

        is_plain &= whole && rest;
    }
    if (!is_plain)
        need_trust(review, name, value);
}

static void check_toolset_type(Review *review, const char *name, const CvNode *value)
{
    /* Calls of these toolsets need approval, which another setting may give. */
    if (is_among(value->text, "shell fetch"))
        add_to_digest(review, name, value);
    else if (!is_among(value->text,
                       "background_agents file filesystem memory think todo user_prompt"))
        need_trust(review, name, value);
}

static void check_safety(Review *review, const char *name, const CvNode *value)
{
    if (strcmp(value->text, "strict") != 0)
        need_trust(review, name, value);
}

static void check_is_true(Review *review, const char *name, const CvNode *value)
{
    if (!cv_node_boolean(value, false))
        need_trust(review, name, value);
}

static void check_skill_source(Review *review, const char *name, const CvNode *value)
{
    if (strstr(value->text, "://"))
        need_trust(review, name, value);
}

static const HarmlessKey any_keys[] = {{"*", check_nothing, .keys = any_keys}, {0}};

static const HarmlessKey toolset_keys[] = {
    {"type", .check = check_toolset_type},
    {"instruction", .check = check_template},
    {"shared timeout escape_html", .check = check_nothing},
    {"tools readonly deny_list allowed_domains blocked_domains", check_nothing,
     .is_digested = true},
    {0},
};

static const HarmlessKey command_keys[] = {
    {"description instruction agent", .check = check_template},
    {0},
};

static const HarmlessKey commands[] = {{"*", check_template, .keys = command_keys}, {0}};

static const HarmlessKey skill_keys[] = {
    {"name description instructions context allowed_tools", .check = check_template},
    {0},
};

static const HarmlessKey budget_keys[] = {
    {"max_cost max_tokens max_time", .check = check_nothing},
    {0},
};

static const HarmlessKey fallback_keys[] = {
    {"models", .check = check_model},
    {"retries cooldown", .check = check_nothing},
    {0},
};

static const HarmlessKey output_keys[] = {
    {"name description strict mode", .check = check_nothing},
    {"schema", .keys = any_keys},
    {0},
};

static const HarmlessKey todo_keys[] = {{"shared", .check = check_nothing}, {0}};

static const HarmlessKey agent_keys[] = {
    {"model compaction_model", .check = check_model},
    {"description instruction welcome_message", .check = check_template},
    {"instruction_file", .check = check_instruction_file},
    {"add_prompt_files", .check = check_prompt_file},
    {"name sub_agents handoffs force_handoff worktree think budgets add_date add_environment_info "
     "add_prompt_files_depth max_iterations max_consecutive_tool_calls num_history_items "
     "max_old_tool_call_tokens max_tool_result_tokens session_compaction compaction_threshold "
     "use_commands use_skills spawn_limits",
     .check = check_nothing},
    {"readonly use_toolsets", check_nothing, .is_digested = true},
    {"safety", check_safety, .is_digested = true},
    {"redact_secrets", .check = check_is_true},
    {"toolsets", .keys = toolset_keys},
    {"todo", check_nothing, .keys = todo_keys},
    {"commands", .keys = commands},
    {"skills", check_skill_source, .keys = skill_keys},
    {"fallback", .keys = fallback_keys},
    {"structured_output", .keys = output_keys},
    {0},
};

static const HarmlessKey option_keys[] = {
    {"context_size max_parallel seed top_k min_p typical_p repetition_penalty supports_images "
     "supports_pdf interleaved_thinking thinking_display",
     .check = check_nothing},
    {0},
};

/* `cost` and `track_usage` are left out, as they could defeat the user's budget. */
static const HarmlessKey model_keys[] = {
    {"model first_available compaction_model", .check = check_model},
    {"provider type description max_tokens temperature top_p frequency_penalty presence_penalty "
     "parallel_tool_calls thinking_budget compaction_threshold",
     .check = check_nothing},
    {"capabilities task_budget", check_nothing, .keys = any_keys},
    {"provider_opts", .keys = option_keys},
    {0},
};

static const HarmlessKey permission_keys[] = {
    {"ask deny", check_nothing, .is_digested = true},
    {0},
};

static const HarmlessKey runtime_keys[] = {{"safety", check_safety, .is_digested = true}, {0}};

/* The table of a mapping whose keys are names that the file chooses. */
#define EACH(...) .keys = ((const HarmlessKey[]){{"*", __VA_ARGS__}, {0}})

static const HarmlessKey team_keys[] = {
    {"version", .check = check_nothing},
    {"metadata", .keys = any_keys},
    {"agents", EACH(.keys = agent_keys)},
    {"models", EACH(.keys = model_keys)},
    {"toolsets", EACH(.keys = toolset_keys)},
    {"commands", EACH(.keys = commands)},
    {"skills", EACH(check_skill_source, .keys = skill_keys)},
    {"budget", .keys = budget_keys},
    {"budgets", EACH(.keys = budget_keys)},
    {"permissions", .keys = permission_keys},
    {"runtime", .keys = runtime_keys},
    {"flavors", EACH(.keys = team_keys), .is_digested = true},
    {0},
};

/* In a flavor, "KEY+" and "KEY-" change KEY. */
static const HarmlessKey *find_key(const HarmlessKey *table, const char *written)
{
    bool has_suffix = g_str_has_suffix(written, "+") || g_str_has_suffix(written, "-");
    g_autofree char *key = g_strndup(written, strlen(written) - has_suffix);

    for (; table->names; table++) {
        if (strcmp(table->names, "*") == 0 || is_among(key, table->names))
            return table;
    }
    return NULL;
}

static void review_value(Review *review, const char *name, const CvNode *value,
                         const HarmlessKey *key);

static void review_map(Review *review, const char *parent, const CvNode *map,
                       const HarmlessKey *table)
{
    for (size_t i = 0; i < cv_node_count(map); i++) {
        const char *written = cv_node_key_at(map, i)->text;
        const HarmlessKey *key = find_key(table, written);
        g_autofree char *name = g_strconcat(parent, *parent ? "." : "", written, NULL);

        if (key && key->is_digested)
            add_to_digest(review, name, cv_node_at(map, i));
        review_value(review, name, cv_node_at(map, i), key);
    }
}

/* `key` is NULL if no table lists the key. */
static void review_value(Review *review, const char *name, const CvNode *value,
                         const HarmlessKey *key)
{
    if (value->kind == CV_NODE_NULL)
        return;
    if (key && value->kind == CV_NODE_LIST) {
        for (size_t i = 0; i < cv_node_count(value); i++) {
            g_autofree char *item = g_strdup_printf("%s[%zu]", name, i);

            review_value(review, item, cv_node_at(value, i), key);
        }
    } else if (key && key->keys && value->kind == CV_NODE_MAP) {
        review_map(review, name, value, key->keys);
    } else if (key && key->check && value->kind == CV_NODE_SCALAR) {
        key->check(review, name, value);
    } else {
        need_trust(review, name, value);
    }
}

static void clear_setting(void *data)
{
    CvTrustSetting *setting = data;

    g_free(setting->name);
    g_free(setting->value);
}

CvTrustSettings *cv_trust_settings_read(const char *path, CvDiagnostics *diagnostics)
{
    g_autoptr(CvDocument) document = cv_document_load(path, diagnostics);

    if (!document)
        return NULL;

    g_autofree char *present = g_get_current_dir();
    g_autofree char *written = g_path_get_dirname(path);
    g_autofree char *folder = cv_path_resolve(present, written, NULL);
    g_autoptr(GPtrArray) digested = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    Review review = {folder ? folder : present, g_array_new(FALSE, FALSE, sizeof(CvTrustSetting)),
                     digested};

    g_array_set_clear_func(review.settings, clear_setting);
    review_value(&review, "", cv_document_root(document), &(HarmlessKey){.keys = team_keys});
    g_ptr_array_sort(digested, cv_text_compare_items);

    g_autofree char *text = g_strjoinv("\n", (char **)digested->pdata);
    CvTrustSettings settings = {review.settings,
                                g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1)};

    return g_memdup2(&settings, sizeof settings);
}

void cv_trust_settings_free(CvTrustSettings *settings)
{
    g_array_unref(settings->settings);
    g_free(settings->digest);
    g_free(settings);
}
