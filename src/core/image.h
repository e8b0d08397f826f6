/* An image for a model to look at, and the limits that providers set on images. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    /* A provider refuses the whole request for one image that it dislikes, and then every later
     * one. These are Anthropic's limits, which are the lowest. */
    CV_MAX_IMAGE_BYTES = 5 * 1000 * 1000 / 4 * 3,
    CV_MAX_IMAGE_SIDE = 8000,
    CV_MAX_IMAGES = 20, /* in one request */
    /* This limits all images of one request together. Gemini takes requests of up to 20 MB. */
    CV_MAX_IMAGES_BASE64_BYTES = 16 * 1000 * 1000,
};

typedef struct {
    char *media_type; /* "image/png" */
    char *base64;
} CvImage;

/* Returns an owned, empty array of CvImage, which owns their strings. */
GArray *cv_images_new(void);

/* The static media type that the first bytes of an image show, or NULL if they are not those of a
 * PNG, JPEG, GIF or WebP file. */
const char *cv_image_type(const void *bytes, size_t length);

/* Like cv_image_type, for the bytes that `stream` gives next. */
const char *cv_image_type_of_stream(FILE *stream);

size_t cv_images_base64_bytes(const GArray *images);

/* Adds an image to `images`, or fails with the reason why no model would accept it. */
bool cv_images_add(GArray *images, const void *bytes, size_t length, GError **error);

/* Whether cv_images_add would accept the image. A stored image may predate a limit. */
bool cv_image_is_acceptable(const CvImage *image);
