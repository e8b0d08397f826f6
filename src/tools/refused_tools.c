#include "tools/refused_tools.h"

#include "base/error.h"
#include "base/text.h"

GError *cv_toolbox_explain_refusal(const CvToolbox *toolbox, const CvToolContext *context,
                                   const GError *error)
{
    if (!g_error_matches(error, CV_ERROR, CV_ERROR_MODEL) ||
        !cv_text_matches_any_case("\\btools\\b|schema for function|function.?declarations",
                                  error->message))
        return g_error_copy(error);

    g_autoptr(GArray) statuses = cv_toolbox_statuses(toolbox, context);
    g_autoptr(GString) sources = g_string_new(NULL);

    for (guint i = 0; i < statuses->len; i++) {
        const CvToolsetStatus *status = &g_array_index(statuses, CvToolsetStatus, i);

        if (status->has_server && status->tool_count > 0)
            g_string_append_printf(sources, "%s%s gives %zu", sources->len > 0 ? ", " : "",
                                   status->title, status->tool_count);
    }
    if (sources->len == 0)
        return g_error_copy(error);
    return g_error_new(error->domain, error->code,
                       "%s; of the agent's %u tools, %s. To keep only some, list them under that "
                       "toolset's 'tools'",
                       error->message, cv_toolbox_specs(toolbox)->len, sources->str);
}
