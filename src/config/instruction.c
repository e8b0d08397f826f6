#include "config/instruction.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "config/expand.h"
#include "config/text_file.h"

/* A team file from elsewhere must not be able to send any file at all to a model. */
static char *read_file(const char *team_path, const char *name, GError **error)
{
    g_autofree char *present = g_get_current_dir();
    g_autofree char *written = g_path_get_dirname(team_path);
    g_autofree char *folder = cv_path_resolve(present, written, error);
    g_autofree char *path = folder ? cv_path_resolve(folder, name, error) : NULL;

    if (!path)
        return NULL;
    if (cv_path_below(folder, path))
        return cv_text_file_read(cv_path_shortest(present, path), error);
    cv_fail(error, "'%s' leads outside the folder of the team file; move it there", name);
    return NULL;
}

static void append_part(GString *out, const CvNode *part, const char *team_path,
                        CvDiagnostics *diagnostics)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text =
        team_path ? read_file(team_path, part->text, &error) : g_strdup(part->text);

    if (!text) {
        cv_report_error(diagnostics, part->position, "%s", error->message);
        return;
    }

    g_autofree char *expanded = cv_expand_template(text);

    cv_check_template(text, part->position, false, diagnostics);
    cv_text_append_paragraph(out, expanded);
}

/* With a `team_path`, the parts name files. */
static void append_parts(GString *out, const CvNode *parts, const char *team_path,
                         CvDiagnostics *diagnostics)
{
    if (cv_node_text(parts))
        append_part(out, parts, team_path, diagnostics);
    for (size_t i = 0; i < cv_node_count(parts); i++)
        append_parts(out, cv_node_at(parts, i), team_path, diagnostics);
}

char *cv_instruction_read(const CvNode *agent, const char *team_path, CvDiagnostics *diagnostics)
{
    const CvNode *files = cv_node_get(agent, "instruction_file");
    GString *out = g_string_new(NULL);

    append_parts(out, cv_node_get(agent, "instruction"), NULL, diagnostics);
    if (files && out->len > 0)
        cv_report_error(diagnostics, files->position,
                        "an agent has 'instruction' or 'instruction_file', not both");
    else
        append_parts(out, files, team_path, diagnostics);
    return g_string_free(out, FALSE);
}
