#include "config/syntax_error.h"

#include <string.h>

/* For a bad byte libyaml knows only the offset. */
static CvPosition position_of_offset(const char *source, const GString *content, size_t offset)
{
    CvPosition position = {source, 1, 1};

    for (size_t i = 0; i < MIN(offset, content->len); i++) {
        if (content->str[i] == '\n') {
            position.line++;
            position.column = 1;
        } else if (((guchar)content->str[i] & 0xC0) != 0x80) {
            position.column++;
        }
    }
    return position;
}

static bool has_line(const GString *content, const char *pattern)
{
    return g_regex_match_simple(pattern, content->str, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

static const char *hint_for(const yaml_parser_t *parser, const GString *content)
{
    if (parser->problem_mark.column == 0 && has_line(content, "^```"))
        return "; remove the ``` lines that came with it from Markdown";
    if (has_line(content, "^ *(?:[\\w-]+:|-)?\u00A0"))
        return "; the file has no-break spaces, as from a web page: retype them as plain ones";
    if (parser->error == YAML_SCANNER_ERROR && *parser->buffer.pointer == '\t')
        return "; this is a tab, and YAML is indented with spaces";
    if (strstr(parser->problem, "mapping values are not allowed"))
        return "; check the indentation, or quote text that holds ': '";
    if (strstr(parser->problem, "did not find expected key"))
        return "; check the indentation";
    if (strstr(parser->problem, "cannot start any token") ||
        strstr(parser->problem, "expected alphabetic"))
        return "; quote text that starts with a symbol";
    return "";
}

void cv_report_syntax_error(CvDiagnostics *diagnostics, const yaml_parser_t *parser,
                            const char *source, const GString *content)
{
    if (parser->error == YAML_READER_ERROR) {
        cv_report_error(diagnostics, position_of_offset(source, content, parser->problem_offset),
                        "%s; save the file as UTF-8 text", parser->problem);
        return;
    }

    CvPosition position = {source, (int)parser->problem_mark.line + 1,
                           (int)parser->problem_mark.column + 1};
    g_autofree char *context =
        parser->context
            ? g_strdup_printf(" %s from line %zu", parser->context, parser->context_mark.line + 1)
            : g_strdup("");

    cv_report_error(diagnostics, position, "%s%s%s", parser->problem, context,
                    hint_for(parser, content));
}
