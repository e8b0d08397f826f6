/* Where a queue's server is, and how to log in there. Does no I/O. */
#pragma once

#include <stdbool.h>

#include "base/secrets.h"

/* All members are owned, and all but `url` may be NULL. */
typedef struct {
    char *url; /* with no credentials, so it may be shown and stored */
    char *user;
    char *password;
    char *token;
    char *credentials_file;
    char *authority_file;
    char *certificate_file;
    char *key_file;
} CvQueueAddress;

/* Returns an owned address, or NULL. The error never repeats `url`, which may hold a password. */
CvQueueAddress *cv_queue_address_parse(const char *url, GError **error);

/* Fills in what `address` lacks from the COVEY_QUEUE_ variables, and removes those from the
 * environment, so that no child process inherits them. */
void cv_queue_address_take_environment(CvQueueAddress *address);

/* Adds the address's password and token to `secrets`. */
void cv_queue_address_add_secrets(const CvQueueAddress *address, CvSecrets *secrets);

/* Accepts NULL. */
void cv_queue_address_free(CvQueueAddress *address);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvQueueAddress, cv_queue_address_free)
