#include "tools/mcp/web.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "mcp/protocol.h"

enum {
    MAX_QUOTED_CHARACTERS = 200
};

static const GUriFlags uri_flags = G_URI_FLAGS_ENCODED | G_URI_FLAGS_SCHEME_NORMALIZE;

char *cv_mcp_url_host(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, uri_flags, NULL);

    if (!uri || cv_text_is_blank(g_uri_get_host(uri)) ||
        !g_strv_contains((const char *const[]){"http", "https", NULL}, g_uri_get_scheme(uri)))
        return NULL;
    return g_strdup(g_uri_get_host(uri));
}

static bool is_same_origin(GUri *one, GUri *other)
{
    return strcmp(g_uri_get_scheme(one), g_uri_get_scheme(other)) == 0 && g_uri_get_host(other) &&
           g_ascii_strcasecmp(g_uri_get_host(one), g_uri_get_host(other)) == 0 &&
           g_uri_get_port(one) == g_uri_get_port(other);
}

char *cv_mcp_resolve_url(const char *base, const char *reference, GError **error)
{
    g_autoptr(GUri) origin = g_uri_parse(base, uri_flags, NULL);
    g_autoptr(GUri) resolved = g_uri_parse_relative(origin, reference, uri_flags, NULL);

    if (origin && resolved && is_same_origin(origin, resolved))
        return g_uri_to_string(resolved);

    g_autofree char *shown = cv_text_one_line(reference, MAX_QUOTED_CHARACTERS);

    shown[strcspn(shown, "?")] = '\0';
    cv_fail(error, "it points to another server, '%s', which covey does not follow", shown);
    return NULL;
}

bool cv_mcp_is_header_value(const char *text)
{
    return text && g_regex_match_simple("^[^\\x00-\\x1f\\x7f]+\\z", text, G_REGEX_RAW, 0);
}

static CvMcpErrorCode classify(int status, const char *body, bool has_session)
{
    /* The protocol says 404, but servers made from the TypeScript SDK's examples say 400. */
    if (has_session && (status == 404 || (status == 400 && strcasestr(body, "session"))))
        return CV_MCP_ERROR_EXPIRED;
    if (status == 400 || status == 404 || status == 405)
        return CV_MCP_ERROR_NO_ENDPOINT;
    return CV_MCP_ERROR_HTTP_STATUS;
}

GError *cv_mcp_status_error(int status, const char *body, bool has_session)
{
    g_autoptr(json_t) reply = cv_json_object_or_empty(body);
    const char *message = cv_json_get_text(json_object_get(reply, "error"), "message");
    const char *plain = body[0] == '<' ? "" : body;
    g_autofree char *detail = cv_text_one_line(message ? message : plain, MAX_QUOTED_CHARACTERS);
    const char *hint = status == 401 || status == 403
                           ? "; covey has no OAuth, so give it a token in remote.headers"
                           : "";

    return g_error_new(CV_MCP_ERROR, (int)classify(status, body, has_session),
                       "it answered HTTP %d%s%s%s", status, *detail ? ": " : "", detail, hint);
}
