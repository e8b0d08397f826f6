#include "model/error_hints.h"

#include <string.h>

/* Gemini refuses a key with 400. */
static bool is_key_refused(int status, const char *message)
{
    return status == 401 || (status == 400 && strstr(message, "API key not valid"));
}

/* A message begins with "HTTP 200" only if the response was not a stream, such as a web page. */
static bool is_wrong_place(int status, const char *message)
{
    bool is_redirect = status >= 300 && status < 400;

    return is_redirect || status == 404 || status == 405 || g_str_has_prefix(message, "HTTP 200");
}

static char *advise_on_key(const CvModelEndpoint *endpoint)
{
    if (!endpoint->key_variable)
        return g_strdup("; no key was sent: name its variable with 'token_key'");
    if (!endpoint->has_key)
        return g_strconcat("; set ", endpoint->key_variable, NULL);
    return g_strconcat("; check the key in ", endpoint->key_variable, NULL);
}

/* A URL may hold a password, or a key in its query. */
static char *displayable_url(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_PARSE_RELAXED, NULL);

    if (!uri)
        return g_strdup("the base URL");
    return g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO | G_URI_HIDE_QUERY);
}

char *cv_error_hints_on_failure(const CvModelEndpoint *endpoint, int status, const char *message)
{
    if (is_key_refused(status, message))
        return advise_on_key(endpoint);
    if (!is_wrong_place(status, message))
        return g_strdup("");

    g_autofree char *url = displayable_url(endpoint->url);

    return g_strconcat("; check the model's name and the URL, ", url, NULL);
}
