#include "runtime/team/system_prompt.h"

#include "base/text.h"
#include "config/environment_info.h"
#include "tools/prompt_files.h"

static void append_sub_agents(GString *prompt, const CvToolsetSetup *setup)
{
    const GPtrArray *names = setup->agent->sub_agents;
    g_autoptr(GString) listing = g_string_new("You can delegate to these agents:");

    for (guint i = 0; i < names->len; i++) {
        const CvAgentConfig *other = cv_team_find(setup->agent->team, names->pdata[i]);

        g_string_append_printf(listing, "\n- %s%s%s", other->name, *other->description ? ": " : "",
                               other->description);
    }
    if (names->len > 0)
        cv_text_append_paragraph(prompt, listing->str);
}

static void append_prompt_files(GString *prompt, const CvToolsetSetup *setup,
                                CvDiagnostics *diagnostics)
{
    const CvNode *files = cv_node_get(setup->agent->node, "add_prompt_files");
    int depth = (int)cv_node_number(cv_node_get(setup->agent->node, "add_prompt_files_depth"), 0);

    if (!files)
        return;

    g_autoptr(GPtrArray) names = cv_node_names(files);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    g_autofree char *text =
        cv_prompt_files_read(setup->directory, names, depth, setup->policy, warnings, &error);

    for (guint i = 0; i < warnings->len; i++)
        cv_report_warning(diagnostics, files->position, "%s", (const char *)warnings->pdata[i]);
    if (text)
        cv_text_append_paragraph(prompt, text);
    else
        cv_report_error(diagnostics, files->position, "%s", error->message);
}

static bool is_on(const CvToolsetSetup *setup, const char *key)
{
    return cv_node_boolean(cv_node_get(setup->agent->node, key), false);
}

/* What changes least comes first, so that a cached prefix also serves the next session. */
char *cv_system_prompt_make(const CvToolsetSetup *setup, CvDiagnostics *diagnostics)
{
    g_autoptr(GString) prompt = g_string_new(NULL);
    g_autofree char *environment = is_on(setup, "add_environment_info")
                                       ? cv_environment_info_environment(setup->directory)
                                       : NULL;
    g_autofree char *date = is_on(setup, "add_date") ? cv_environment_info_date() : NULL;

    cv_text_append_paragraph(prompt, setup->agent->instruction);
    append_sub_agents(prompt, setup);
    append_prompt_files(prompt, setup, diagnostics);
    cv_text_append_paragraph(prompt, environment);
    cv_text_append_paragraph(prompt, date);
    return cv_secrets_mask(setup->secrets, prompt->str);
}
