#include "tools/web/endpoint.h"

#include "base/names.h"
#include "config/expand.h"
#include "tools/declared.h"
#include "tools/web/url.h"

/* Fixed text, and the placeholder after it. */
typedef struct {
    char *text;
    char *name; /* NULL in the last piece */
    char *fallback;
} Piece;

struct CvEndpoint {
    GArray *pieces;
};

/* Docker Agent evaluates JavaScript here, where files call encodeURIComponent themselves. */
static const char placeholder[] = "\\$\\{\\s*(?:encodeURIComponent\\()?([A-Za-z_][\\w-]*)\\s*"
                                  "(?:(?:\\|\\||\\?\\?)\\s*(?|'([^']*)'|\"([^\"]*)\"|(\\w+)))?"
                                  "\\)?\\s*\\}";

static void clear_piece(void *data)
{
    Piece *piece = data;

    g_free(piece->text);
    g_free(piece->name);
    g_free(piece->fallback);
}

static GArray *split(const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(placeholder, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
    int position = 0;

    g_array_set_clear_func(pieces, clear_piece);
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        int start = 0;
        int end = 0;

        g_match_info_fetch_pos(match, 0, &start, &end);

        Piece piece = {g_strndup(text + position, (size_t)(start - position)),
                       g_match_info_fetch(match, 1), g_match_info_fetch(match, 2)};

        g_array_append_val(pieces, piece);
        position = end;
    }
    g_array_append_vals(pieces, &(Piece){.text = g_strdup(text + position)}, 1);
    return pieces;
}

void cv_endpoint_check(const CvNode *endpoint, const CvNode *arguments, CvDiagnostics *diagnostics)
{
    g_autoptr(GArray) pieces = split(endpoint->text);
    g_autoptr(GPtrArray) names = cv_node_names(arguments);

    if (!g_regex_match_simple("^\\s*(https?://|\\$\\{)", endpoint->text, G_REGEX_CASELESS, 0))
        cv_report_error(diagnostics, endpoint->position,
                        "'endpoint' must start with http:// or https://");
    for (guint i = 0; i < pieces->len; i++) {
        const Piece *piece = &g_array_index(pieces, Piece, i);

        if (g_regex_match_simple("\\$\\{(?!\\s*env\\.)", piece->text, G_REGEX_RAW, 0))
            cv_report_lack(diagnostics, endpoint->position, "JavaScript in 'endpoint'");
        if (piece->name && !cv_names_contain(names, piece->name))
            cv_report_warning(diagnostics, endpoint->position,
                              "${%s} is not in 'args'; for a variable, write ${env.%s}",
                              piece->name, piece->name);
    }
}

CvEndpoint *cv_endpoint_new(const char *text)
{
    CvEndpoint *endpoint = g_new(CvEndpoint, 1);

    endpoint->pieces = split(text);
    for (guint i = 0; i < endpoint->pieces->len; i++) {
        Piece *piece = &g_array_index(endpoint->pieces, Piece, i);
        g_autofree char *written = piece->text;

        piece->text = cv_expand_template(written);
    }
    return endpoint;
}

/* A list becomes its items with commas between. */
static void append_encoded(GString *url, const json_t *value)
{
    if (!json_is_array(value)) {
        g_autofree char *text = cv_declared_text(value);

        g_string_append_uri_escaped(url, text, NULL, FALSE);
        return;
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (i > 0)
            g_string_append_c(url, ',');
        append_encoded(url, json_array_get(value, i));
    }
}

char *cv_endpoint_fill(const CvEndpoint *endpoint, const json_t *arguments, GError **error)
{
    g_autoptr(GString) url = g_string_new(NULL);

    for (guint i = 0; i < endpoint->pieces->len; i++) {
        const Piece *piece = &g_array_index(endpoint->pieces, Piece, i);
        const json_t *value = piece->name ? json_object_get(arguments, piece->name) : NULL;

        g_string_append(url, piece->text);
        if (value)
            append_encoded(url, value);
        else if (piece->fallback)
            g_string_append_uri_escaped(url, piece->fallback, NULL, FALSE);
    }
    /* Percent-encoding cannot make dot segments safe: %2e%2e means the same as two dots. */
    return cv_url_check_path(url->str, error) ? g_strdup(url->str) : NULL;
}

bool cv_endpoint_has_fixed_host(const CvEndpoint *endpoint)
{
    const Piece *first = &g_array_index(endpoint->pieces, Piece, 0);

    return !first->name || g_regex_match_simple("://[^/?#]+[/?#]", first->text, G_REGEX_RAW, 0);
}

void cv_endpoint_free(CvEndpoint *endpoint)
{
    g_array_unref(endpoint->pieces);
    g_free(endpoint);
}
