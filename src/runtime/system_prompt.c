#include "runtime/system_prompt.h"

#include "base/text.h"

static void append_sub_agents(GString *prompt, const CvToolsetSetup *setup,
                              CvDiagnostics *diagnostics)
{
    const GPtrArray *names = setup->agent->sub_agents;
    g_autoptr(GString) listing = g_string_new("You can delegate to these agents:");

    for (guint i = 0; i < names->len; i++) {
        const CvAgentConfig *other = cv_team_root(setup->agent->team, names->pdata[i], diagnostics);
        g_autofree char *description = g_strstrip(g_strdup(other->description));

        g_string_append_printf(listing, "\n- %s%s%s", other->name, *description ? ": " : "",
                               description);
    }
    if (names->len > 0)
        cv_text_append_paragraph(prompt, listing->str);
}

char *cv_system_prompt_make(const CvToolsetSetup *setup, CvDiagnostics *diagnostics)
{
    GString *prompt = g_string_new(NULL);

    cv_text_append_paragraph(prompt, setup->agent->instruction);
    append_sub_agents(prompt, setup, diagnostics);
    return g_string_free(prompt, FALSE);
}
