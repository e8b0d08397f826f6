/* An image that the user attached to a message.
 *
 * A message is text on its way through queues, hooks, batches and workers, so a tag in it names the
 * image by its path and its digest. The digest shows that the file is the one that was attached,
 * and keeps a model from naming a file that it has not read. These functions block. */
#pragma once

#include "core/message.h"

/* Whether `path` is a regular file that starts as an image does. */
bool cv_attached_image_is_at(const char *path);

/* Returns the owned tag for the image at `path`, or fails if no model would take it. */
char *cv_attached_image_tag(const char *path, GError **error);

/* Gives `message`, which is not shared yet, the images that its text names. Fails if one is gone or
 * has changed. */
bool cv_attached_images_load(CvMessage *message, GError **error);
