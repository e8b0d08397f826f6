/* What the codecs share in sending a history that any model, on any API, may have written. */
#pragma once

#include "model/codec.h"

/* Returns the owned state that this model's stream reader kept for `message`, or NULL. */
json_t *cv_history_state(const CvRequestSettings *settings, const CvMessage *message);

/* The call IDs that an API accepts. */
typedef struct {
    size_t min_length;
    size_t max_length;
    const char *punctuation; /* allowed beside letters and digits */
} CvIdRule;

/* Returns an owned, empty set for the IDs of one request. */
GHashTable *cv_history_ids_new(void);

/* Returns `id` if it meets the rule and is not in `used`, or else a substitute, which is the same
 * in each request. The result is added to `used`, and borrowed from it. */
const char *cv_history_fit_id(GHashTable *used, const char *id, const CvIdRule *rule);

/* These return the arguments of a past call: as borrowed text, and as an owned value that may be
 * frozen. Arguments that are not an object become an empty object. */
const char *cv_history_arguments_text(const CvToolCall *call);
json_t *cv_history_arguments(const CvToolCall *call);

/* Returns the owned text of a tool's result, with a note if some of its images cannot be sent. */
json_t *cv_history_result_text(const CvRequestSettings *settings, const CvMessage *result);

/* Returns the owned part that carries an image. */
typedef json_t *(*CvImageFn)(const CvImage *image);

/* Appends a part for each image of the result that can be sent. */
void cv_history_append_images(const CvRequestSettings *settings, const CvMessage *result,
                              CvImageFn encode, json_t *parts);

/* Returns the owned content of a message other than a reply: its text alone, or else a part of
 * `text_type` with that text and then a part for each image. */
json_t *cv_history_content(const CvRequestSettings *settings, const CvMessage *message,
                           const char *text_type, CvImageFn encode);

/* Returns an owned "data:" URL. */
json_t *cv_history_image_url(const CvImage *image);

/* Precedes images where an API lets only the user show them. */
#define CV_IMAGES_INTRODUCTION "These images are part of the tool results above."
