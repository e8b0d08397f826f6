#include "remote/address.h"

#include <stddef.h>

#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"

enum {
    USUAL_PORT = 4222
};

static const struct {
    const char *name;
    size_t offset;
} variables[] = {
    {"COVEY_QUEUE_USER", offsetof(CvQueueAddress, user)},
    {"COVEY_QUEUE_PASSWORD", offsetof(CvQueueAddress, password)},
    {"COVEY_QUEUE_TOKEN", offsetof(CvQueueAddress, token)},
    {"COVEY_QUEUE_CREDS", offsetof(CvQueueAddress, credentials_file)},
    {"COVEY_QUEUE_CA", offsetof(CvQueueAddress, authority_file)},
    {"COVEY_QUEUE_CERT", offsetof(CvQueueAddress, certificate_file)},
    {"COVEY_QUEUE_KEY", offsetof(CvQueueAddress, key_file)},
};

static char **member_at(CvQueueAddress *address, size_t index)
{
    return G_STRUCT_MEMBER_P(address, variables[index].offset);
}

static bool names_a_server(GUri *uri)
{
    static const char *const schemes[] = {"nats", "tls", NULL};
    static const char *const paths[] = {"", "/", NULL};

    return g_strv_contains(schemes, g_uri_get_scheme(uri)) &&
           !cv_text_is_blank(g_uri_get_host(uri)) && g_strv_contains(paths, g_uri_get_path(uri)) &&
           !g_uri_get_query(uri) && !g_uri_get_fragment(uri);
}

CvQueueAddress *cv_queue_address_parse(const char *url, GError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_HAS_PASSWORD, NULL);

    if (!uri || !names_a_server(uri)) {
        cv_fail(error, "--queue must be nats://HOST:PORT or tls://HOST:PORT; in a password before "
                       "HOST, write each of @ / ? # %% as its %%XX");
        return NULL;
    }

    CvQueueAddress *address = g_new0(CvQueueAddress, 1);
    int port = g_uri_get_port(uri) < 0 ? USUAL_PORT : g_uri_get_port(uri);

    address->url = g_uri_join(G_URI_FLAGS_NONE, g_uri_get_scheme(uri), NULL, g_uri_get_host(uri),
                              port, "", NULL, NULL);
    address->password = g_strdup(g_uri_get_password(uri));
    if (address->password)
        address->user = g_strdup(g_uri_get_user(uri));
    else
        address->token = g_strdup(g_uri_get_user(uri));
    return address;
}

void cv_queue_address_take_environment(CvQueueAddress *address)
{
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *value = g_getenv(variables[i].name);

        if (!*member_at(address, i) && !cv_text_is_blank(value))
            *member_at(address, i) = g_strdup(value);
        cv_environment_withhold(variables[i].name);
        g_unsetenv(variables[i].name);
    }
}

void cv_queue_address_add_secrets(const CvQueueAddress *address, CvSecrets *secrets)
{
    cv_secrets_add(secrets, address->password);
    cv_secrets_add(secrets, address->token);
}

void cv_queue_address_free(CvQueueAddress *address)
{
    if (!address)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        g_free(*member_at(address, i));
    g_free(address->url);
    g_free(address);
}
