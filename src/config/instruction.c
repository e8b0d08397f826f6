#include "config/instruction.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "config/expand.h"
#include "config/text_file.h"

/* A team file from elsewhere must not be able to send an arbitrary file to a model. */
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

static void append_text(GString *out, const char *text, CvPosition position,
                        CvDiagnostics *diagnostics)
{
    g_autofree char *expanded = cv_expand_template(text);

    cv_check_template(text, position, diagnostics);
    cv_text_append_paragraph(out, expanded);
}

static void append_file(GString *out, const CvNode *name, const char *team_path,
                        CvDiagnostics *diagnostics)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = read_file(team_path, name->text, &error);

    if (error)
        cv_report_error(diagnostics, name->position, "%s", error->message);
    else if (cv_text_is_blank(text))
        cv_report_warning(diagnostics, name->position, "%s is empty", name->text);
    else
        append_text(out, text, name->position, diagnostics);
}

/* If `team_path` is not NULL, each part is the name of a file. */
static void append_parts(GString *out, const CvNode *parts, const char *team_path,
                         CvDiagnostics *diagnostics)
{
    bool is_one = parts && parts->kind == CV_NODE_SCALAR;

    if (is_one && team_path)
        append_file(out, parts, team_path, diagnostics);
    else if (is_one)
        append_text(out, parts->text, parts->position, diagnostics);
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
