/* Shell commands from the team file, offered as tools. Arguments reach them as variables. */
#include <string.h>

#include "base/path.h"
#include "config/expand.h"
#include "config/variables.h"
#include "tools/builtin.h"
#include "tools/declared.h"
#include "tools/options.h"
#include "tools/program.h"

typedef struct {
    CvTool tool; /* first, so the tool converts back */
    char *description;
    const char *line;
    char **environment;
    char *directory; /* may be relative to the task's */
    uint64_t timeout_ms;
} Script;

static void start(CvInvocation *invocation)
{
    if (!cv_declared_accept(invocation))
        return;

    const Script *script = (const Script *)invocation->tool;
    g_auto(GStrv) environment = g_strdupv(script->environment);
    g_autofree char *directory =
        cv_path_absolute(invocation->context->directory, script->directory);
    const char *name = NULL;
    json_t *value = NULL;

    json_object_foreach (invocation->arguments, name, value) {
        g_autofree char *text = cv_declared_text(value);

        environment = g_environ_setenv(environment, name, text, TRUE);
    }

    CvProgram program = {script->line, environment, directory, script->timeout_ms};

    cv_program_answer(invocation, &program);
}

static void check_variable_names(const CvNode *map, CvDiagnostics *diagnostics)
{
    for (size_t i = 0; map && map->keys && i < cv_node_count(map); i++) {
        const CvNode *name = cv_node_key_at(map, i);

        if (!name->text[0] || strchr(name->text, '='))
            cv_report_error(diagnostics, name->position, "'%s' cannot be the name of a variable",
                            name->text);
    }
}

static void check_script(const CvNode *name, const CvNode *script, CvDiagnostics *diagnostics)
{
    const CvNode *line = cv_node_get(script, "cmd");
    const CvNode *variables = cv_node_get(script, "env");
    g_autoptr(GPtrArray) arguments = cv_node_names(cv_node_get(script, "args"));

    cv_declared_check(name, script, diagnostics);
    check_variable_names(cv_node_get(script, "args"), diagnostics);
    check_variable_names(variables, diagnostics);
    if (cv_node_text(line) && strstr(line->text, "${env."))
        cv_report_error(diagnostics, line->position,
                        "'cmd' goes to a shell as it is; write $NAME in place of ${env.NAME}");
    for (guint i = 0; i < arguments->len; i++) {
        const CvNode *variable = cv_node_get(variables, arguments->pdata[i]);

        if (variable)
            cv_report_error(diagnostics, variable->position,
                            "'%s' is in both 'args' and 'env'; rename one",
                            (const char *)arguments->pdata[i]);
    }
}

static void check(const CvToolsetSetup *setup, CvDiagnostics *diagnostics)
{
    const CvNode *scripts = cv_node_get(setup->options, "shell");

    for (size_t i = 0; scripts && scripts->keys && i < cv_node_count(scripts); i++)
        check_script(cv_node_key_at(scripts, i), cv_node_at(scripts, i), diagnostics);
    cv_declared_check_listed(setup->options, diagnostics);
}

static char **make_environment(const CvToolsetSetup *setup, const CvNode *own,
                               CvDiagnostics *diagnostics)
{
    char **environment = cv_variables_environment(cv_node_get(setup->options, "env"),
                                                  CV_SYNTAX_SHELL, setup->directory, diagnostics);

    for (size_t i = 0; i < cv_node_count(own); i++) {
        const char *written = cv_node_text(cv_node_at(own, i));
        g_autofree char *value = cv_expand_template(written ? written : "");

        environment = g_environ_setenv(environment, cv_node_key_at(own, i)->text, value, TRUE);
    }
    return environment;
}

static Script *new_script(const CvToolsetSetup *setup, const char *name, const CvNode *node,
                          CvDiagnostics *diagnostics)
{
    const char *line = cv_node_get_text(node, "cmd");
    const char *description = cv_node_get_text(node, "description");
    const CvNode *placed_by = cv_node_get(node, "working_dir") ? node : setup->options;
    Script script = {
        .tool = {.name = name,
                 .schema = cv_declared_schema(node),
                 .access = CV_ACCESS_WRITE,
                 .start = start},
        .description = description ? g_strdup(description) : g_strconcat("Runs: ", line, NULL),
        .line = line,
        .environment = make_environment(setup, cv_node_get(node, "env"), diagnostics),
        .directory = cv_options_path(placed_by, "working_dir", ".", diagnostics),
        .timeout_ms = cv_options_timeout_ms(setup->options, 0),
    };

    script.tool.description = script.description;
    return g_memdup2(&script, sizeof script);
}

static void free_script(void *data)
{
    Script *script = data;

    json_decref(script->tool.schema);
    g_free(script->description);
    g_strfreev(script->environment);
    g_free(script->directory);
    g_free(script);
}

static void *prepare(const CvToolsetSetup *setup, CvDiagnostics *diagnostics)
{
    const CvNode *nodes = cv_node_get(setup->options, "shell");
    GPtrArray *scripts = g_ptr_array_new_with_free_func(free_script);

    for (size_t i = 0; i < cv_node_count(nodes); i++)
        g_ptr_array_add(scripts, new_script(setup, cv_node_key_at(nodes, i)->text,
                                            cv_node_at(nodes, i), diagnostics));
    return scripts;
}

static const GPtrArray *list_tools(void *scripts)
{
    return scripts;
}

static const CvKey script_keys[] = {
    {"cmd", &cv_shape_text, CV_KEY_REQUIRED},
    {"description", &cv_shape_text, CV_KEY_OPTIONAL},
    {"args", CV_MAP_OF(CV_MAP_OF(NULL)), CV_KEY_OPTIONAL},
    {"required", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {"env", CV_MAP_OF(&cv_shape_text), CV_KEY_OPTIONAL},
    {"working_dir", &cv_shape_text, CV_KEY_OPTIONAL},
    {0},
};

static const CvKey keys[] = {
    {"shell", CV_MAP_OF(CV_OBJECT(script_keys)), CV_KEY_REQUIRED},
    {"env", CV_MAP_OF(&cv_shape_text), CV_KEY_OPTIONAL},
    {"working_dir", &cv_shape_text, CV_KEY_OPTIONAL},
    {"timeout", &cv_shape_count, CV_KEY_OPTIONAL},
    {"version", &cv_shape_text, CV_KEY_OPTIONAL}, /* covey installs nothing */
    {.shape = &cv_toolset_shape},
};

const CvToolsetType cv_toolset_script = {
    .name = "script",
    .options = CV_OBJECT(keys),
    .check = check,
    .prepare = prepare,
    .free = (GDestroyNotify)g_ptr_array_unref,
    .list_tools = list_tools,
};
