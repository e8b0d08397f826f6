#include "config/diagnostics.h"

#include <string.h>

#include "base/text.h"

enum {
    MAX_LINE_CHARACTERS = 2000
};

typedef enum {
    SEVERITY_ERROR,
    SEVERITY_WARNING,
    SEVERITY_LACK,
} Severity;

typedef struct {
    Severity severity;
    CvPosition position;
    char *text;
} Report;

struct CvDiagnostics {
    GArray *reports;
    GHashTable *seen; /* a text for each report, to detect repeats */
    size_t error_count;
};

static void clear_report(void *report)
{
    g_free(((Report *)report)->text);
}

CvDiagnostics *cv_diagnostics_new(void)
{
    CvDiagnostics *diagnostics = g_new0(CvDiagnostics, 1);

    diagnostics->reports = g_array_new(FALSE, FALSE, sizeof(Report));
    diagnostics->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_array_set_clear_func(diagnostics->reports, clear_report);
    return diagnostics;
}

static char *format_line(CvPosition position, const char *label, const char *text)
{
    g_autoptr(GString) line = g_string_new(position.source);

    if (position.line > 0)
        g_string_append_printf(line, ":%d:%d", position.line, position.column);
    g_string_append_printf(line, ": %s: %s", label, text);
    return cv_text_one_line(line->str, MAX_LINE_CHARACTERS);
}

G_GNUC_PRINTF(4, 0)
static void add(CvDiagnostics *diagnostics, Severity severity, CvPosition position,
                const char *format, va_list arguments)
{
    Report report = {severity, position, g_strdup_vprintf(format, arguments)};
    char *identity =
        severity == SEVERITY_LACK ? g_strdup(report.text) : format_line(position, "", report.text);

    if (!g_hash_table_add(diagnostics->seen, identity)) {
        clear_report(&report);
        return;
    }
    diagnostics->error_count += severity == SEVERITY_ERROR;
    g_array_append_val(diagnostics->reports, report);
}

void cv_report_error(CvDiagnostics *diagnostics, CvPosition position, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add(diagnostics, SEVERITY_ERROR, position, format, arguments);
    va_end(arguments);
}

void cv_report_warning(CvDiagnostics *diagnostics, CvPosition position, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add(diagnostics, SEVERITY_WARNING, position, format, arguments);
    va_end(arguments);
}

void cv_report_lack(CvDiagnostics *diagnostics, CvPosition position, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add(diagnostics, SEVERITY_LACK, position, format, arguments);
    va_end(arguments);
}

size_t cv_diagnostics_error_count(const CvDiagnostics *diagnostics)
{
    return diagnostics->error_count;
}

static int by_position(const void *left, const void *right)
{
    const CvPosition *first = &((const Report *)left)->position;
    const CvPosition *second = &((const Report *)right)->position;
    int by_source = strcmp(first->source, second->source);

    if (by_source != 0)
        return by_source;
    if (first->line != second->line)
        return first->line - second->line;
    return first->column - second->column;
}

static void append_line(GString *out, CvPosition position, const char *label, const char *text)
{
    g_autofree char *line = format_line(position, label, text);

    g_string_append_printf(out, "%s\n", line);
}

char *cv_diagnostics_format(CvDiagnostics *diagnostics)
{
    GString *out = g_string_new(NULL);
    g_autoptr(GString) lacks = g_string_new("covey does not support these, and runs without them:");
    const Report *first_lack = NULL;

    g_array_sort(diagnostics->reports, by_position);
    for (guint i = 0; i < diagnostics->reports->len; i++) {
        const Report *report = &g_array_index(diagnostics->reports, Report, i);

        if (report->severity != SEVERITY_LACK) {
            append_line(out, report->position,
                        report->severity == SEVERITY_ERROR ? "error" : "warning", report->text);
            continue;
        }
        g_string_append_printf(lacks, "%s %s (line %d)", first_lack ? "," : "", report->text,
                               report->position.line);
        first_lack = first_lack ? first_lack : report;
    }
    if (first_lack)
        append_line(out, first_lack->position, "warning", lacks->str);
    return g_string_free(out, FALSE);
}

void cv_diagnostics_free(CvDiagnostics *diagnostics)
{
    g_array_unref(diagnostics->reports);
    g_hash_table_unref(diagnostics->seen);
    g_free(diagnostics);
}
