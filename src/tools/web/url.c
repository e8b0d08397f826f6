#include "tools/web/url.h"

#include <curl/curl.h>
#include <string.h>

#include "base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

static char *get_part(CURLU *handle, CURLUPart part, unsigned flags)
{
    char *value = NULL;

    curl_url_get(handle, part, &value, flags);

    char *copy = g_strdup(value);

    curl_free(value);
    return copy;
}

char *cv_url_encode(const char *text)
{
    return g_uri_escape_string(text, ":/?#[]@!$&'()*+,;=%", FALSE);
}

char *cv_url_ascii_host(const char *name)
{
    g_autofree char *ascii = g_hostname_to_ascii(name);

    if (!ascii || !g_regex_match_simple("^[\\w-]+(\\.[\\w-]+)*\\.?\\z", ascii, G_REGEX_RAW, 0))
        return NULL;
    return g_steal_pointer(&ascii);
}

/* Spaces and line breaks are encoded, so that none can end the HTTP request line. */
static CURLUcode set_text(CURLU *handle, const char *text)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    g_autofree char *encoded = cv_url_encode(trimmed);

    return curl_url_set(handle, CURLUPART_URL, encoded, CURLU_NON_SUPPORT_SCHEME);
}

/* The ASCII form is put back, so that the name that is judged is the name that is looked up. */
static char *settle_host(CURLU *handle)
{
    g_autofree char *written = get_part(handle, CURLUPART_HOST, 0);

    if (!written || written[0] == '[')
        return g_steal_pointer(&written);

    g_autofree char *ascii = cv_url_ascii_host(written);

    if (!ascii || curl_url_set(handle, CURLUPART_HOST, ascii, 0) != CURLUE_OK)
        return NULL;
    return g_steal_pointer(&ascii);
}

static char *bare_host(const char *host)
{
    size_t length = strlen(host);

    if (host[0] == '[')
        return g_ascii_strdown(host + 1, (gssize)length - 2);
    if (g_str_has_suffix(host, "."))
        length--;
    return g_ascii_strdown(host, (gssize)length);
}

/* libcurl leaves a broken escape as it is. GLib would refuse the whole text for one, and so hide
 * every other escape from the rules. */
static char *decode(const char *text)
{
    int length = 0;
    char *bytes = curl_easy_unescape(NULL, text, 0, &length);
    char *decoded = g_utf8_make_valid(bytes, length);

    curl_free(bytes);
    return decoded;
}

static char *tidy_target(const char *path, const char *query)
{
    g_autofree char *decoded_path = decode(path);
    g_autofree char *decoded_query = query ? decode(query) : NULL;
    /* The path is made relative, as GLib keeps two leading slashes. GLib drops a trailing one. */
    g_autofree char *folded =
        g_canonicalize_filename(decoded_path + strspn(decoded_path, "/"), "/");
    bool lost_slash = g_str_has_suffix(decoded_path, "/") && !g_str_has_suffix(folded, "/");
    g_autofree char *tidy_path = g_strconcat(folded, lost_slash ? "/" : "", NULL);

    return g_strjoin("?", tidy_path, decoded_query, NULL);
}

static char *plain_form(CURLU *handle, const char *scheme, const char *host, const char *target)
{
    g_autofree char *port = get_part(handle, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
    GString *plain = g_string_new(scheme);

    if (strchr(host, ':'))
        g_string_append_printf(plain, "://[%s]", host);
    else
        g_string_append_printf(plain, "://%s", host);
    if (port)
        g_string_append_printf(plain, ":%s", port);
    g_string_append(plain, target);
    return g_string_free(plain, FALSE);
}

static CvUrl *new_url(CURLU *handle, const char *scheme, const char *host)
{
    g_autofree char *port = get_part(handle, CURLUPART_PORT, CURLU_DEFAULT_PORT);
    g_autofree char *path = get_part(handle, CURLUPART_PATH, 0);
    g_autofree char *query = get_part(handle, CURLUPART_QUERY, 0);
    CvUrl url = {.text = get_part(handle, CURLUPART_URL, 0),
                 .host = bare_host(host),
                 .origin = g_strdup_printf("%s://%s:%s", scheme, host, port),
                 .target = g_strjoin("?", path, query, NULL)};
    g_autofree char *decoded = decode(url.target);
    g_autofree char *tidied = tidy_target(path, query);

    url.plain = plain_form(handle, scheme, url.host, decoded);
    url.tidy = plain_form(handle, scheme, url.host, tidied);
    return g_memdup2(&url, sizeof url);
}

CvUrl *cv_url_parse(const char *text, const char *base, GError **error)
{
    g_autoptr(CURLU) handle = curl_url();

    if (base)
        set_text(handle, base);

    CURLUcode code = set_text(handle, text);
    g_autofree char *scheme = get_part(handle, CURLUPART_SCHEME, 0);
    g_autofree char *host = settle_host(handle);

    if (code != CURLUE_OK && (base || g_uri_peek_scheme(text)))
        cv_fail(error, "invalid URL: %s", curl_url_strerror(code));
    else if (g_strcmp0(scheme, "http") != 0 && g_strcmp0(scheme, "https") != 0)
        cv_fail(error, "only HTTP and HTTPS URLs are supported");
    else if (!host)
        cv_fail(error, "invalid URL: bad host name");
    else
        return new_url(handle, scheme, host);
    return NULL;
}

bool cv_url_check_path(const char *text, GError **error)
{
    static const char climbing[] = "^[^?#]*/(\\.|%2e){1,2}([/?#]|\\s*\\z)";

    return !g_regex_match_simple(climbing, text, G_REGEX_RAW | G_REGEX_CASELESS, 0) ||
           cv_fail(error, "'.' and '..' cannot be a part of the path");
}

void cv_url_free(CvUrl *url)
{
    g_free(url->text);
    g_free(url->host);
    g_free(url->origin);
    g_free(url->target);
    g_free(url->plain);
    g_free(url->tidy);
    g_free(url);
}
