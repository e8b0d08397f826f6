#include "tools/options.h"

#include "base/text.h"
#include "config/expand.h"

char *cv_options_path(const CvNode *options, const char *key, const char *fallback,
                      CvDiagnostics *diagnostics)
{
    const CvNode *path = cv_node_get(options, key);

    if (cv_text_is_blank(cv_node_text(path)))
        return g_strdup(fallback);
    return cv_expand(path->text, path->position, diagnostics);
}

uint64_t cv_options_timeout_ms(const CvNode *options, uint64_t fallback_seconds)
{
    double seconds = cv_node_number(cv_node_get(options, "timeout"), 0);

    return (seconds > 0 ? (uint64_t)seconds : fallback_seconds) * 1000;
}
