/* One provider API: prompts into JSON, and stream events into a reply. Codecs do no I/O. */
#pragma once

#include "config/models.h"
#include "core/prompt.h"
#include "model/reply.h"

/* What a request needs to know of its model. */
typedef struct {
    const char *id;
    const CvModelConfig *config;
    int64_t max_output_tokens; /* as configured, or 0 */
    int64_t known_output_cap;  /* the model's own limit, or 0 */
    bool is_compatible_server; /* not the API's own vendor, so only its basics are safe */
} CvRequestSettings;

typedef struct {
    /* Returns the owned URL to post to. `base_url` has no slash at its end. */
    char *(*make_url)(const char *base_url);

    const char *key_header;   /* what precedes the key, as "x-api-key: " */
    const char *fixed_header; /* or NULL */

    /* Returns the owned request body. */
    json_t *(*encode)(const CvRequestSettings *settings, const CvPrompt *prompt);

    /* What a codec remembers between the events of one stream. */
    void *(*state_new)(void);
    void (*state_free)(void *state);

    /* Applies one event that is no error. Unknown events and fields are skipped. The event is
     * changed after the call, so what is kept of it must be a copy. */
    void (*decode)(void *state, const json_t *event, CvReply *reply);
} CvCodec;

extern const CvCodec cv_codec_openai_chat;
extern const CvCodec cv_codec_anthropic;

/* Applies one of Anthropic's usage objects to the counts of a request. Its own input count leaves
 * out the cache, and so is kept apart. */
void cv_anthropic_read_usage(const json_t *usage, int64_t *fresh_input_tokens, CvUsage *counts);

/* Copies the numeric settings that are configured, of the NULL-terminated `keys`, into `body`. */
void cv_codec_copy_numbers(const CvRequestSettings *settings, const char *const *keys,
                           json_t *body);

/* Overwrites `count` if `object` has that member. Streams send running totals, and omit some. */
void cv_codec_read_count(const json_t *object, const char *key, int64_t *count);
