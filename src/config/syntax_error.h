/* Turns a libyaml failure into a message that names the cause and the fix. */
#pragma once

#include <yaml.h>

#include "config/diagnostics.h"

/* `content` is what `parser` was reading. */
void cv_report_syntax_error(CvDiagnostics *diagnostics, const yaml_parser_t *parser,
                            const char *source, const GString *content);
