/* Where a model's requests go, and the headers that they carry. */
#pragma once

#include "model/providers.h"

/* Starts zeroed. It owns all but `deployment` and `key_variable`. */
typedef struct {
    char *base_url; /* with no query, and no slash at its end */
    char *query;    /* the base URL's query, with its question mark, or "" */
    char *url;
    const char *deployment;   /* to send in place of the model's name, or NULL */
    GPtrArray *headers;       /* NULL-terminated; holds the key */
    const char *key_variable; /* where the key comes from, or NULL if none is wanted */
    bool has_key;
    char *account; /* a digest, which endpoints with the same base URL and key share */
} CvModelEndpoint;

/* Reports the mistakes that show without the environment. Returns false if neither the file nor the
 * provider gives a base URL, so that no endpoint can be made. */
bool cv_model_endpoint_check(const CvProvider *provider, const CvModelConfig *config,
                             CvDiagnostics *diagnostics);

/* Whether the model is on a third-party server that only speaks OpenAI's API. */
bool cv_model_endpoint_is_foreign(const CvProvider *provider, const CvModelConfig *config);

/* Returns the borrowed name of the key's variable if a key is needed and missing, or NULL. */
const char *cv_model_endpoint_missing_key(const CvProvider *provider, const CvModelConfig *config);

/* Reads the environment for the addresses and the key, and reports a variable that is unusable.
 * `id` is the model's ID. Call it only after cv_model_endpoint_check has returned true. */
void cv_model_endpoint_init(CvModelEndpoint *endpoint, const CvProvider *provider,
                            const CvCodec *codec, const CvModelConfig *config, const char *id,
                            CvDiagnostics *diagnostics);

/* Points the URL at another API of the same server, which takes the same headers. */
void cv_model_endpoint_set_api(CvModelEndpoint *endpoint, const CvCodec *codec,
                               const CvModelConfig *config, const char *id);

/* Adds the file's `http_headers`, each in place of any of the same name. */
void cv_model_endpoint_add_own_headers(CvModelEndpoint *endpoint, const CvModelConfig *config,
                                       CvDiagnostics *diagnostics);

/* Whether the server is on this machine or its private network, going by its name alone. */
bool cv_model_endpoint_is_local(const CvModelEndpoint *endpoint);

void cv_model_endpoint_clear(CvModelEndpoint *endpoint);
