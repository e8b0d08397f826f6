/* Web addresses, read by the parser that will also connect to them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *text;   /* whole, and percent-encoded */
    char *host;   /* ASCII in lower case, with no brackets and no final dot */
    char *origin; /* scheme, host and port */
    char *target; /* path and query */
    char *plain;  /* as a person would write it: decoded, with no user, usual port or fragment */
    char *tidy;   /* `plain` as many servers read it: with no "//", "." or ".." in its path */
} CvUrl;

/* Returns an owned http or https URL. `text` may be relative to `base`, if that is not NULL. */
CvUrl *cv_url_parse(const char *text, const char *base, GError **error);

/* Returns an owned copy with what a URL cannot hold percent-encoded. Escapes stay as they are. */
char *cv_url_encode(const char *text);

/* Returns the owned ASCII form of a host name, or NULL if `name` is not a host name. */
char *cv_url_ascii_host(const char *name);

/* Fails if the path of `text` has a "." or ".." part, in any spelling. */
bool cv_url_check_path(const char *text, GError **error);

void cv_url_free(CvUrl *url);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvUrl, cv_url_free)
