/* Addresses that only this machine can reach. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether the host of `url` is "localhost" or a loopback address. */
bool cv_loopback_has_url(const char *url);

/* Returns a socket that listens on "HOST:PORT", with such a host, or -1. Port 0 picks a free one.
 * `bound` is set to the owned address that it got. */
int cv_loopback_listen(const char *address, char **bound, GError **error);
