#include "config/variables.h"

#include <string.h>

#include "base/environment.h"
#include "config/expand.h"

static char *value_at(const CvNode *map, size_t index, CvVariableSyntax syntax)
{
    const CvNode *value = cv_node_at(map, index);
    const char *written = cv_node_text(value) ? value->text : "";

    return syntax == CV_SYNTAX_SHELL ? cv_expand(written, value->position, NULL)
                                     : cv_expand_template(written);
}

char **cv_variables_environment(const CvNode *variables, CvVariableSyntax syntax,
                                const char *directory, CvDiagnostics *diagnostics)
{
    char **environment = g_environ_setenv(cv_environment_for_child(), "PWD", directory, TRUE);

    for (size_t i = 0; i < cv_node_count(variables); i++) {
        const CvNode *name = cv_node_key_at(variables, i);
        g_autofree char *value = value_at(variables, i, syntax);

        if (strchr(name->text, '='))
            cv_report_error(diagnostics, name->position, "a variable's name cannot hold '='");
        else
            environment = g_environ_setenv(environment, name->text, value, TRUE);
    }
    return environment;
}

void cv_variables_add_headers(GPtrArray *lines, const CvNode *headers, CvDiagnostics *diagnostics)
{
    for (size_t i = 0; i < cv_node_count(headers); i++) {
        const CvNode *name = cv_node_key_at(headers, i);
        g_autofree char *value = g_strstrip(value_at(headers, i, CV_SYNTAX_TEMPLATE));

        if (!g_regex_match_simple("^[\\w!#$%&'*+.^`|~-]+\\z", name->text, G_REGEX_RAW, 0))
            cv_report_error(diagnostics, name->position, "'%s' cannot be the name of a header",
                            name->text);
        else if (g_regex_match_simple("[\\x00-\\x08\\x0a-\\x1f\\x7f]", value, G_REGEX_RAW, 0))
            cv_report_error(diagnostics, name->position,
                            "header '%s' holds a line break or another control character",
                            name->text);
        else if (*value)
            g_ptr_array_add(lines, g_strconcat(name->text, ": ", value, NULL));
    }
}
