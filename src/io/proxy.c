#include "io/proxy.h"

#include "base/text.h"
#include "io/loopback.h"

static const char *read_variable(const char *name)
{
    const char *value = g_getenv(name);

    return cv_text_is_blank(value) ? NULL : value;
}

bool cv_proxy_is_configured(void)
{
    static const char *const names[] = {"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy",
                                        "ALL_PROXY"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (read_variable(names[i]))
            return true;
    }
    return false;
}

/* A folder of certificates is read only for the certificate that is needed. A bundle takes 30 ms to
 * load, once for each shard, and is loaded for every connection if a folder is set beside it. So
 * neither of libcurl's defaults is kept without need. */
static void set_trust(CURL *easy)
{
    const char *bundle = read_variable("SSL_CERT_FILE");
    const char *folder = read_variable("SSL_CERT_DIR");

    if (!bundle && !folder)
        curl_easy_getinfo(easy, CURLINFO_CAPATH, &folder);
    if (!bundle && !folder)
        return;
    curl_easy_setopt(easy, CURLOPT_CAINFO, bundle);
    curl_easy_setopt(easy, CURLOPT_CAPATH, folder);
}

void cv_proxy_set(CURL *easy, const char *url, bool may_use_proxy)
{
    set_trust(easy);
    if (!may_use_proxy || (cv_proxy_is_configured() && cv_loopback_has_url(url)))
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
}
