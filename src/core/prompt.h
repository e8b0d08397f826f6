/* Everything that a model is shown in one request. A prompt owns none of it. */
#pragma once

#include "base/json.h"
#include "core/message.h"

/* What every model API allows in the name of a tool or a schema, and in the ID of a call. */
#define CV_NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-"

enum {
    /* This is for text that no provider has counted. It errs low, so that the text still fits. */
    CV_GUESSED_BYTES_PER_TOKEN = 3,
    /* This covers the markup and the IDs around a message, a call or a tool. */
    CV_GUESSED_FRAME_TOKENS = 15,
};

typedef struct {
    const char *name;
    const char *description;
    json_t *parameters; /* a JSON Schema */
    json_t *frozen;     /* the same from cv_json_freeze, or NULL */
} CvToolSpec;

typedef struct {
    const char *agent;
    const char *system;       /* may be empty */
    const GPtrArray *tools;   /* CvToolSpec */
    const GPtrArray *history; /* CvMessage; starts with a user's, never ends with an assistant's */
} CvPrompt;

/* Returns the size of the prompt's text and calls, for use when no token count is available. */
size_t cv_prompt_bytes(const CvPrompt *prompt);

/* The size of its tools' names, descriptions and schemas. */
size_t cv_prompt_tool_bytes(const CvPrompt *prompt);

/* Estimates the prompt's tokens, including its tools and images. `last_count` is the provider's
 * count of the history up to and including its last reply, or 0. */
int64_t cv_prompt_guess_tokens(const CvPrompt *prompt, int64_t last_count);
