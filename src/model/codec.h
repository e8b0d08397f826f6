/* One provider API: prompts into JSON, and stream events into a reply. Codecs do no I/O. */
#pragma once

#include "config/models.h"
#include "core/prompt.h"
#include "model/quirks.h"
#include "model/reply.h"
#include "model/thinking.h"

/* The local servers that have an interface of their own beside Chat Completions. */
typedef enum {
    CV_DIALECT_PLAIN,
    CV_DIALECT_MODEL_RUNNER,
    CV_DIALECT_OLLAMA,
} CvDialect;

/* What a request needs to know of its model. */
typedef struct {
    const char *id;
    const CvModelConfig *config;
    char *source;         /* owned; tags reasoning state, which no other model or API is sent */
    const CvNode *output; /* the agent's `structured_output` if the API enforces it, or NULL */
    int64_t max_output_tokens;  /* as configured, or 0 */
    int64_t default_output_cap; /* to send if none is configured, or 0 */
    CvThinking thinking;
    CvDialect dialect;
    CvQuirks quirks;
    bool is_compatible_server; /* not the API's own vendor, so only basic features are safe */
    bool sees_images;

    /* Set by the codec's `configure`. */
    json_t *fixed;  /* owned; the members that every request has */
    int generation; /* in the family that the API is made for: see apis/generation.h */
} CvRequestSettings;

typedef struct {
    /* What is remembered between the events of one stream. */
    void *(*state_new)(void);
    void (*state_free)(void *state);

    /* Applies one event. Unknown events and fields are skipped. The event is changed after the
     * call, so what is kept of it must be a copy. */
    void (*decode)(void *state, const json_t *event, CvReply *reply);

    /* Returns the owned reasoning state that the API wants back with the reply, or NULL. */
    json_t *(*keep)(void *state);

    /* Optional. If the event's keys and types show that it holds only a piece of text, returns that
     * string, and the event is not decoded. Otherwise returns NULL. */
    const json_t *(*find_plain_text)(const json_t *event);
} CvStreamReader;

typedef struct {
    const char *name;

    /* Returns the owned URL to post to. `base_url` has no query, and no slash at its end. */
    char *(*make_url)(const char *base_url, const char *id);

    const char *key_header; /* what precedes the key, as "x-api-key: " */

    /* Fills in `settings->fixed`, which is empty, and adds owned lines to `headers`. Fails on
     * settings that contradict each other. */
    bool (*configure)(CvRequestSettings *settings, GPtrArray *headers, GError **error);

    /* Returns the owned request body. */
    json_t *(*encode)(const CvRequestSettings *settings, const CvPrompt *prompt);

    const CvStreamReader *reader;
} CvCodec;

extern const CvCodec cv_codec_openai_chat;
extern const CvCodec cv_codec_openai_responses;
extern const CvCodec cv_codec_anthropic;
extern const CvCodec cv_codec_gemini;

/* Applies one of Anthropic's usage objects to the counts of a request. Anthropic's input count
 * excludes cached tokens, so the caller keeps it in `fresh_input_tokens` between objects. */
void cv_anthropic_read_usage(const json_t *usage, int64_t *fresh_input_tokens, CvUsage *counts);

/* Copies a numeric setting or `provider_opts` key into `body` as `name`, if it is configured. */
void cv_codec_copy_number(const CvRequestSettings *settings, const char *key, json_t *body,
                          const char *name);

/* Does the same for each of the NULL-terminated `keys`, under its own name. */
void cv_codec_copy_numbers(const CvRequestSettings *settings, const char *const *keys,
                           json_t *body);

/* Returns the borrowed object under `key`, and adds an empty one first if it is missing. */
json_t *cv_codec_section(json_t *object, const char *key);

/* The last item of an array, or NULL. */
json_t *cv_codec_last(const json_t *array);

/* Overwrites `count` if `object` has that member. Streams send running totals, and omit some. */
void cv_codec_read_count(const json_t *object, const char *key, int64_t *count);

/* Returns the appended pieces as an owned JSON string, including any NUL bytes. */
json_t *cv_codec_joined_string(const GString *pieces);
