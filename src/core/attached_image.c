#include "core/attached_image.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"

enum {
    MAX_FILE_BYTES = 64 * 1024 * 1024
};

#define TAG_START "<attached_image path=\""

bool cv_attached_image_is_at(const char *path)
{
    g_autoptr(FILE) stream = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;

    return stream && cv_image_type_of_stream(stream);
}

/* Returns the owned digest of the image that it has added. */
static char *add(GArray *images, const char *path, GError **error)
{
    if (!cv_attached_image_is_at(path)) {
        cv_fail(error, "cannot attach %s: no image is there", path);
        return NULL;
    }

    g_autoptr(GString) bytes = cv_file_read(path, MAX_FILE_BYTES, error);

    if (!bytes)
        return NULL;
    if (cv_images_add(images, bytes->str, bytes->len, error))
        return g_compute_checksum_for_string(G_CHECKSUM_SHA256, bytes->str, (gssize)bytes->len);
    g_prefix_error(error, "cannot attach %s: ", path);
    return NULL;
}

char *cv_attached_image_tag(const char *path, GError **error)
{
    g_autoptr(GArray) images = cv_images_new();
    g_autofree char *digest = add(images, path, error);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *escaped = g_uri_escape_string(absolute, "/ ", TRUE);

    return digest ? g_strdup_printf(TAG_START "%s\" sha256=\"%s\"/>", escaped, digest) : NULL;
}

bool cv_attached_images_load(CvMessage *message, GError **error)
{
    if (!strstr(message->text, TAG_START))
        return true;

    g_autoptr(GRegex) tag =
        g_regex_new("^" TAG_START "([^\"]+)\" sha256=\"(\\w{64})\"/>$", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GArray) images = cv_images_new();

    for (g_regex_match(tag, message->text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *escaped = g_match_info_fetch(match, 1);
        g_autofree char *expected = g_match_info_fetch(match, 2);
        g_autofree char *path = g_uri_unescape_string(escaped, NULL);
        g_autofree char *digest = path ? add(images, path, NULL) : NULL;

        if (g_strcmp0(digest, expected) != 0)
            return cv_fail(error, "the attached image %s is gone or has changed", escaped);
    }
    message->images = images->len > 0 ? g_steal_pointer(&images) : NULL;
    return true;
}
