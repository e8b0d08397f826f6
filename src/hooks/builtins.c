#include "hooks/builtins.h"

#include <inttypes.h>
#include <string.h>

#include "config/environment_info.h"
#include "config/schema.h"
#include "tools/prompt_files.h"

/* The first argument as a whole number, or -1. */
static int64_t read_count(const CvNode *hook)
{
    const char *text = cv_node_text(cv_node_at(cv_node_get(hook, "args"), 0));
    gint64 count = -1;

    if (text)
        g_ascii_string_to_signed(text, 10, 0, G_MAXINT, &count, NULL);
    return count;
}

static void limit_iterations(const CvBuiltinCall *call)
{
    int64_t limit = read_count(call->hook->node);
    g_autofree char *reason = g_strdup_printf("the limit is %" PRId64 " model calls", limit);

    if (limit > 0 && cv_json_get_integer(call->input, "iteration", 0) > limit)
        cv_outcome_refuse(call->outcome, call->hook, reason);
}

static void add_date(const CvBuiltinCall *call)
{
    g_autofree char *text = cv_environment_info_date();

    cv_outcome_add_context(call->outcome, text);
}

static void add_environment(const CvBuiltinCall *call)
{
    g_autofree char *text = cv_environment_info_environment(call->directory);

    cv_outcome_add_context(call->outcome, text);
}

static void add_prompt_files(const CvBuiltinCall *call)
{
    g_autoptr(GPtrArray) names = cv_node_names(cv_node_get(call->hook->node, "args"));
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new();
    g_autofree char *text =
        cv_prompt_files_read(call->directory, names, 0, call->policy, warnings, &error);

    for (guint i = 0; i < warnings->len; i++)
        cv_outcome_add_remark(call->outcome, warnings->pdata[i]);
    cv_outcome_add_context(call->outcome, text);
    if (error)
        cv_outcome_add_remark(call->outcome,
                              g_strdup_printf("%s failed: %s", call->hook->label, error->message));
}

#define FIRST_LINES "sed -e '201{s/.*/[The rest is left out: only 200 lines are shown.]/;q;}'"

/* Outside a repository the git hooks have nothing to say, which is no failure. */
#define SHOW(heading, command)                                                                     \
    "text=$({ " command "; } 2>/dev/null | " FIRST_LINES "); "                                     \
    "[ -z \"$text\" ] || printf '" heading ":\\n%s\\n' \"$text\""

/* The patch leaves out the files that may hold secrets, and names them first. */
#define GIT_DIFF                                                                                   \
    "changes() { git --no-optional-locks --no-literal-pathspecs diff --no-ext-diff --no-color "    \
    "\"$@\"; }; "                                                                                  \
    "secrets() { for name in $COVEY_SECRET_NAMES; do echo \":($1top,glob,icase)**/$name\"; done; " \
    "}; "                                                                                          \
    "if [ \"$1\" != full ]; then changes --stat; else set -f; "                                    \
    "changes --name-only -- $(secrets) | sed 's/.*/[& is left out: it may hold secrets.]/'; "      \
    "changes -- :/ $(secrets exclude,); fi"

static const CvBuiltinHook builtins[] = {
    {"add_date", .run = add_date},
    {"add_environment_info", .run = add_environment},
    {"add_prompt_files", .run = add_prompt_files},
    {"add_git_status",
     .script = SHOW("Git status", "git --no-optional-locks status --short --branch")},
    {"add_git_diff", .script = SHOW("Uncommitted changes", GIT_DIFF)},
    {"add_recent_commits", .takes_count = true,
     .script = SHOW("Recent commits", "git log --oneline --no-color -n \"${1:-10}\"")},
    {"add_directory_listing", .script = SHOW("The working directory holds", "ls -p")},
    {"add_user_info", .script = "printf 'User: %s\\nHost: %s\\n' \"$(id -un)\" \"$(uname -n)\""},
    {"max_iterations", .run = limit_iterations, .takes_count = true},
    {.name = "redact_secrets"},
    {.name = "limit_large_tool_results"},
    {.name = "safer_shell"},
};

static const char *const lacking[] = {"add_context", "http_post", "snapshot", "unload", NULL};

const CvBuiltinHook *cv_builtin_hook_find(const CvNode *hook, CvDiagnostics *diagnostics)
{
    const CvNode *name = cv_node_get(hook, "command");
    const CvNode *first = cv_node_at(cv_node_get(hook, "args"), 0);
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++) {
        g_ptr_array_add(names, (char *)builtins[i].name);
        if (strcmp(builtins[i].name, name->text) != 0)
            continue;
        if (builtins[i].takes_count && first && read_count(hook) < 0)
            cv_report_error(diagnostics, first->position, "%s takes a whole number", name->text);
        return &builtins[i];
    }
    if (g_strv_contains(lacking, name->text))
        cv_report_lack(diagnostics, name->position, "the builtin hook '%s'", name->text);
    else
        cv_report_unknown(diagnostics, name->position, "builtin hook", name->text, names);
    return NULL;
}
