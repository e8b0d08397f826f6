/* An image for a model to look at, and what keeps one from it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    /* A provider refuses the whole request for one image that it dislikes, and then every later
     * one. These are Anthropic's limits, which are the lowest. */
    CV_MAX_IMAGE_BYTES = 5 * 1000 * 1000 / 4 * 3,
    CV_MAX_IMAGE_SIDE = 8000,
    CV_MAX_IMAGES = 20, /* in one request */
};

typedef struct {
    char *media_type; /* "image/png" */
    char *base64;
} CvImage;

/* Returns an owned, empty array of CvImage, which owns their strings. */
GArray *cv_images_new(void);

/* The static media type that the first bytes of an image show, or NULL if they are not those of a
 * PNG, JPEG, GIF or WebP file. Sixteen bytes are enough. */
const char *cv_image_type(const void *bytes, size_t length);

/* Adds an image to `images`, or fails with what no model would take about it. */
bool cv_images_add(GArray *images, const void *bytes, size_t length, GError **error);

/* Whether cv_images_add would take it. A stored image may be from before a limit. */
bool cv_image_is_acceptable(const CvImage *image);
