#include "remote/login.h"

#include <string.h>
#include <unistd.h>

#include "base/error.h"

enum {
    SIGNED_LOGIN_ATTEMPTS = 4
};

/* Returns libnats's owned description of its last failure, without its source location. */
static char *last_failure(natsStatus status)
{
    const char *text = nats_GetLastError(NULL);
    const char *after_place = text ? strstr(text, "): ") : NULL;

    return g_strdup(after_place ? after_place + strlen("): ") : natsStatus_GetText(status));
}

static bool check_file(const char *path, GError **error)
{
    return !path || access(path, R_OK) == 0 || cv_fail_errno(error, "read", path);
}

static natsStatus add_identity(const CvQueueAddress *address, natsOptions *options)
{
    if (address->credentials_file)
        return natsOptions_SetUserCredentialsFromFiles(options, address->credentials_file, NULL);
    if (address->user)
        return natsOptions_SetUserInfo(options, address->user, address->password);
    return natsOptions_SetToken(options, address->token);
}

static natsStatus add_tls(const CvQueueAddress *address, natsOptions *options)
{
    const char *certificate = address->certificate_file;
    natsStatus status = NATS_OK;

    if (g_str_has_prefix(address->url, "tls:") || address->authority_file || certificate)
        status = natsOptions_SetSecure(options, true);
    if (status == NATS_OK && address->authority_file)
        status = natsOptions_LoadCATrustedCertificates(options, address->authority_file);
    if (status == NATS_OK && certificate)
        status = natsOptions_LoadCertificatesChain(
            options, certificate, address->key_file ? address->key_file : certificate);
    return status;
}

/* libnats 3.4 takes a signature whose first byte is zero for an empty signature and leaves it out,
 * so one good login in 256 is refused. The server gives each attempt something new to sign. */
static natsStatus open_connection(const CvQueueAddress *address, natsOptions *options,
                                  natsConnection **connection)
{
    int attempts_left = address->credentials_file ? SIGNED_LOGIN_ATTEMPTS : 1;
    natsStatus status;

    do
        status = natsConnection_Connect(connection, options);
    while (status == NATS_CONNECTION_AUTH_FAILED && --attempts_left > 0);
    return status;
}

static void explain(const char *url, natsStatus status, GError **error)
{
    g_autofree char *cause = last_failure(status);

    if (status == NATS_CONNECTION_AUTH_FAILED || status == NATS_NOT_PERMITTED)
        cv_fail(error,
                "the queue at %s refused the credentials. Set COVEY_QUEUE_USER and "
                "COVEY_QUEUE_PASSWORD, COVEY_QUEUE_TOKEN or COVEY_QUEUE_CREDS; a session stores "
                "none of them",
                url);
    else if (status == NATS_SSL_ERROR || status == NATS_SECURE_CONNECTION_REQUIRED)
        cv_fail(error,
                "TLS to the queue at %s failed: %s. COVEY_QUEUE_CA names the authority to trust, "
                "and COVEY_QUEUE_CERT and COVEY_QUEUE_KEY a client's certificate",
                url, cause);
    else if (status == NATS_SECURE_CONNECTION_WANTED)
        cv_fail(error, "the queue at %s offers no TLS", url);
    else
        cv_fail(error, "no NATS server answers at %s (%s). To start one: nats-server -js -p PORT",
                url, cause);
}

natsConnection *cv_login(const CvQueueAddress *address, natsOptions *options, GError **error)
{
    if (!check_file(address->credentials_file, error) ||
        !check_file(address->authority_file, error) ||
        !check_file(address->certificate_file, error) || !check_file(address->key_file, error))
        return NULL;

    natsConnection *connection = NULL;
    natsStatus status = natsOptions_SetURL(options, address->url);

    if (status == NATS_OK)
        status = add_identity(address, options);
    if (status == NATS_OK)
        status = add_tls(address, options);
    if (status == NATS_OK)
        status = open_connection(address, options, &connection);
    if (status != NATS_OK)
        explain(address->url, status, error);
    return connection;
}
