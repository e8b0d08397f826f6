#include "hooks/hook_set.h"

#include <string.h>

#include "base/text.h"
#include "config/variables.h"
#include "hooks/builtins.h"

enum {
    DEFAULT_TIMEOUT_SECONDS = 60,
    NAME_CHARACTERS = 40,
};

struct CvHookSet {
    GPtrArray *stages[CV_STAGE_COUNT];
    bool redacts;
};

/* Where the hooks being read belong. */
typedef struct {
    CvHookSet *set;
    const CvAgentConfig *agent;
    const CvHookEvent *event;
    CvStage stage;
    GRegex *matcher;
    CvDiagnostics *diagnostics;
} Reader;

static void check_shape(const CvNode *hooks, CvDiagnostics *diagnostics)
{
    g_autoptr(GArray) keys = cv_hook_set_keys();

    cv_schema_check(hooks, CV_OBJECT(&g_array_index(keys, CvKey, 0)), "hooks", diagnostics);
}

static void for_each(Reader reader, const CvNode *one_or_list, void (*read)(Reader, const CvNode *))
{
    if (one_or_list && one_or_list->kind == CV_NODE_MAP) {
        read(reader, one_or_list);
        return;
    }
    for (size_t i = 0; i < cv_node_count(one_or_list); i++)
        read(reader, cv_node_at(one_or_list, i));
}

static void free_hook(void *data)
{
    CvHook *hook = data;

    g_free(hook->label);
    g_free(hook->identity);
    g_clear_pointer(&hook->matcher, g_regex_unref);
    g_strfreev(hook->environment);
    g_free(hook);
}

static CvOnError read_on_error(const CvHookEvent *event, const CvNode *node)
{
    const char *name = cv_node_get_text(node, "on_error");

    if (event->traits & CV_HOOK_FAILS_CLOSED ||
        (name ? strcmp(name, "block") == 0 : event->traits & CV_HOOK_DEFAULTS_CLOSED))
        return CV_ON_ERROR_BLOCK;
    return g_strcmp0(name, "ignore") == 0 ? CV_ON_ERROR_IGNORE : CV_ON_ERROR_WARN;
}

static uint64_t read_timeout_ms(const CvNode *node)
{
    double seconds = cv_node_number(cv_node_get(node, "timeout"), 0);

    if (seconds < 1)
        seconds = DEFAULT_TIMEOUT_SECONDS;
    return (uint64_t)MIN(seconds, G_MAXINT) * 1000;
}

/* A command may be a whole script, so a hook with no name is labelled by its line number. */
static char *make_label(const CvHookEvent *event, const CvNode *node)
{
    const char *name = cv_node_get_text(node, "name");
    const char *command = cv_node_get_text(node, "command");

    if (!name && (strlen(command) > NAME_CHARACTERS || strchr(command, '\n')))
        return g_strdup_printf("the %s hook on line %d", event->name, node->position.line);
    return g_strdup_printf("the %s hook '%s'", event->name, name ? name : command);
}

static void add_hook(Reader reader, const CvNode *node, const CvBuiltinHook *builtin)
{
    g_autoptr(json_t) identity = json_pack("[so]", reader.event->name, cv_node_to_json(node));
    GPtrArray **hooks = &reader.set->stages[reader.stage];
    CvHook hook = {
        .event = reader.event,
        .node = node,
        .agent = reader.agent->name,
        .label = make_label(reader.event, node),
        .identity = cv_json_dump(identity),
        .matcher = reader.matcher ? g_regex_ref(reader.matcher) : NULL,
        .builtin = builtin,
        .timeout_ms = read_timeout_ms(node),
        .on_error = read_on_error(reader.event, node),
    };

    if (!*hooks)
        *hooks = g_ptr_array_new_with_free_func(free_hook);
    g_ptr_array_add(*hooks, g_memdup2(&hook, sizeof hook));
}

static void read_builtin(Reader reader, const CvNode *node)
{
    const CvBuiltinHook *builtin = cv_builtin_hook_find(node, reader.diagnostics);

    if (builtin && strcmp(builtin->name, "redact_secrets") == 0)
        reader.set->redacts = true;
    if (builtin && (builtin->script || builtin->run))
        add_hook(reader, node, builtin);
}

static void read_hook(Reader reader, const CvNode *node)
{
    const char *type = cv_node_get_text(node, "type");
    bool needs_model = g_strcmp0(type, "model") == 0 || g_strcmp0(type, "evaluator") == 0;

    if (!type || !g_strv_contains(cv_hook_types, type))
        return;
    if (needs_model && reader.event->traits & CV_HOOK_BLOCKS)
        cv_report_error(reader.diagnostics, node->position,
                        "covey does not support hooks of type '%s', and a run without this one "
                        "would be less safe; remove it to run anyway",
                        type);
    else if (needs_model)
        cv_report_lack(reader.diagnostics, node->position, "hooks of type '%s'", type);
    else if (cv_text_is_blank(cv_node_get_text(node, "command")))
        cv_report_error(reader.diagnostics, node->position, "a %s hook needs 'command'", type);
    else if (strcmp(type, "builtin") == 0)
        read_builtin(reader, node);
    else
        add_hook(reader, node, NULL);
}

static GRegex *compile_matcher(const CvNode *node, CvDiagnostics *diagnostics)
{
    const char *pattern = cv_node_text(node);

    if (cv_text_is_blank(pattern) || strcmp(pattern, "*") == 0)
        return NULL;

    g_autofree char *whole = g_strdup_printf("^(?:%s)$", pattern);
    GRegex *matcher = g_regex_new(whole, G_REGEX_DEFAULT, G_REGEX_MATCH_DEFAULT, NULL);

    if (!matcher)
        cv_report_error(diagnostics, node->position,
                        "'matcher' must be * or a regular expression, such as shell|.*_file");
    return matcher;
}

static void read_matcher(Reader reader, const CvNode *node)
{
    g_autoptr(GRegex) matcher = compile_matcher(cv_node_get(node, "matcher"), reader.diagnostics);

    reader.matcher = matcher;
    if (reader.stage == CV_STAGE_TOOL_INPUT &&
        cv_node_boolean(cv_node_get(node, "preempt_yolo"), false))
        reader.stage = CV_STAGE_TOOL_GUARD;
    for_each(reader, cv_node_get(node, "hooks"), read_hook);
}

CvHookSet *cv_hook_set_new(const CvAgentConfig *agent, CvDiagnostics *diagnostics)
{
    const CvNode *hooks = cv_node_get(agent->node, "hooks");

    if (!hooks)
        return NULL;

    CvHookSet *set = g_new0(CvHookSet, 1);

    check_shape(hooks, diagnostics);
    for (const CvHookEvent *event = cv_hook_events; event->name; event++) {
        Reader reader = {set, agent, event, event->stage, .diagnostics = diagnostics};

        if (!(event->traits & CV_HOOK_LACKING))
            for_each(reader, cv_node_get(hooks, event->name),
                     cv_stage_has_tool(event->stage) ? read_matcher : read_hook);
    }
    return set;
}

void cv_hook_set_prepare(CvHookSet *set, const char *directory, CvDiagnostics *diagnostics)
{
    for (size_t stage = 0; set && stage < CV_STAGE_COUNT; stage++) {
        for (guint i = 0; set->stages[stage] && i < set->stages[stage]->len; i++) {
            CvHook *hook = set->stages[stage]->pdata[i];

            hook->environment = cv_variables_environment(
                cv_node_get(hook->node, "env"), CV_SYNTAX_TEMPLATE, directory, diagnostics);
        }
    }
}

static gboolean does_the_same(const void *one, const void *other)
{
    return strcmp(((const CvHook *)one)->identity, ((const CvHook *)other)->identity) == 0;
}

static bool matches(const GRegex *matcher, const char *tool, const char *const *aliases)
{
    for (; aliases && *aliases; aliases++) {
        if (g_regex_match(matcher, *aliases, 0, NULL))
            return true;
    }
    return g_regex_match(matcher, tool, 0, NULL);
}

void cv_hook_set_select(const CvHookSet *set, CvStage stage, const char *tool,
                        const char *const *aliases, GPtrArray **hooks)
{
    const GPtrArray *candidates = set ? set->stages[stage] : NULL;

    for (guint i = 0; candidates && i < candidates->len; i++) {
        CvHook *hook = candidates->pdata[i];
        guint twin = 0;

        if (tool && hook->matcher && !matches(hook->matcher, tool, aliases))
            continue;
        if (!*hooks)
            *hooks = g_ptr_array_new();
        if (g_ptr_array_find_with_equal_func(*hooks, hook, does_the_same, &twin))
            hook = g_ptr_array_steal_index(*hooks, twin);
        g_ptr_array_add(*hooks, hook);
    }
}

bool cv_hook_set_redacts(const CvHookSet *set)
{
    return set && set->redacts;
}

void cv_hook_set_free(CvHookSet *set)
{
    for (size_t stage = 0; set && stage < CV_STAGE_COUNT; stage++)
        g_clear_pointer(&set->stages[stage], g_ptr_array_unref);
    g_free(set);
}
