/* What the environment says about reaching a server: the proxy, and the certificates to trust. */
#pragma once

#include <curl/curl.h>
#include <stdbool.h>

/* Whether any variable names a proxy that libcurl would use. */
bool cv_proxy_is_configured(void);

/* Applies SSL_CERT_FILE and SSL_CERT_DIR to a transfer for `url`. With `may_use_proxy` it keeps
 * libcurl's choice of proxy, unless the host is this machine, which a proxy would take to mean
 * itself. */
void cv_proxy_set(CURL *easy, const char *url, bool may_use_proxy);
