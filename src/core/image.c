#include "core/image.h"

#include <stdint.h>
#include <string.h>

#include "base/error.h"

enum {
    /* A JPEG's size may come after its thumbnails and colour profile. */
    HEADER_BYTES = 768 * 1024,
    SIGNATURE_BYTES = 16,
};

typedef struct {
    const guchar *bytes;
    size_t length;
} Header;

/* Both are 0 if the header does not give them. */
typedef struct {
    uint32_t width;
    uint32_t height;
} Size;

/* These readers return 0 past the end of the header. */
static uint32_t big_endian(Header header, size_t offset, size_t count)
{
    uint32_t value = 0;

    for (size_t i = 0; i < count && offset + count <= header.length; i++)
        value = value << 8 | header.bytes[offset + i];
    return value;
}

static uint32_t little_endian(Header header, size_t offset, size_t count)
{
    return GUINT32_SWAP_LE_BE(big_endian(header, offset, count)) >> (8 * (4 - count));
}

static bool has_at(Header header, size_t offset, const char *text)
{
    return offset + strlen(text) <= header.length &&
           memcmp(header.bytes + offset, text, strlen(text)) == 0;
}

static Size png_size(Header header)
{
    return (Size){big_endian(header, 16, 4), big_endian(header, 20, 4)};
}

static Size gif_size(Header header)
{
    return (Size){little_endian(header, 6, 2), little_endian(header, 8, 2)};
}

/* The markers from C0 to CF start a frame, except for three that are tables. */
static Size jpeg_size(Header header)
{
    for (size_t at = 2; big_endian(header, at, 1) == 0xFF;) {
        uint32_t marker = big_endian(header, at + 1, 1);

        if (marker >> 4 == 0xC && marker != 0xC4 && marker != 0xC8 && marker != 0xCC)
            return (Size){big_endian(header, at + 7, 2), big_endian(header, at + 5, 2)};
        at += marker == 0xFF ? 1 : 2 + big_endian(header, at + 2, 2);
    }
    return (Size){0};
}

static Size webp_size(Header header)
{
    const uint32_t side = 0x3FFF;
    uint32_t lossless = little_endian(header, 21, 4);

    if (has_at(header, 12, "VP8X"))
        return (Size){little_endian(header, 24, 3) + 1, little_endian(header, 27, 3) + 1};
    if (has_at(header, 12, "VP8L"))
        return (Size){(lossless & side) + 1, (lossless >> 14 & side) + 1};
    return (Size){little_endian(header, 26, 2) & side, little_endian(header, 28, 2) & side};
}

typedef struct {
    const char *media_type;
    size_t offset; /* of the signature */
    const char *signature;
    Size (*size)(Header header);
} Format;

static const Format formats[] = {
    {"image/png", 0, "\x89PNG\r\n\x1A\n", png_size},
    {"image/jpeg", 0, "\xFF\xD8\xFF", jpeg_size},
    {"image/gif", 0, "GIF87a", gif_size},
    {"image/gif", 0, "GIF89a", gif_size},
    {"image/webp", 8, "WEBPVP8", webp_size},
};

static const Format *find_format(Header header)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (has_at(header, formats[i].offset, formats[i].signature))
            return &formats[i];
    }
    return NULL;
}

const char *cv_image_type(const void *bytes, size_t length)
{
    const Format *format = find_format((Header){bytes, length});

    return format ? format->media_type : NULL;
}

const char *cv_image_type_of_stream(FILE *stream)
{
    char start[SIGNATURE_BYTES];

    return cv_image_type(start, fread(start, 1, sizeof start, stream));
}

static bool check(Header header, size_t length, GError **error)
{
    const Format *format = find_format(header);
    Size size = format ? format->size(header) : (Size){0};

    if (length > CV_MAX_IMAGE_BYTES)
        return cv_fail(error, "it is over 3.75 MB; make a smaller one");
    if (size.width == 0 || size.height == 0)
        return cv_fail(error, "it is no whole PNG, JPEG, GIF or WebP image");
    if (MAX(size.width, size.height) > CV_MAX_IMAGE_SIDE)
        return cv_fail(error, "it has %ux%u pixels; scale or crop it to at most %d a side",
                       size.width, size.height, CV_MAX_IMAGE_SIDE);
    return true;
}

static void clear_image(void *data)
{
    CvImage *image = data;

    g_free(image->media_type);
    g_free(image->base64);
}

GArray *cv_images_new(void)
{
    GArray *images = g_array_new(FALSE, FALSE, sizeof(CvImage));

    g_array_set_clear_func(images, clear_image);
    return images;
}

size_t cv_images_base64_bytes(const GArray *images)
{
    size_t bytes = 0;

    for (guint i = 0; i < images->len; i++)
        bytes += strlen(g_array_index(images, CvImage, i).base64);
    return bytes;
}

bool cv_images_add(GArray *images, const void *bytes, size_t length, GError **error)
{
    if (!check((Header){bytes, MIN(length, HEADER_BYTES)}, length, error))
        return false;
    if (images->len >= CV_MAX_IMAGES ||
        cv_images_base64_bytes(images) + length / 3 * 4 > CV_MAX_IMAGES_BASE64_BYTES)
        return cv_fail(error, "there are more than %d images, or 12 MB of them", CV_MAX_IMAGES);

    CvImage image = {g_strdup(cv_image_type(bytes, length)), g_base64_encode(bytes, length)};

    g_array_append_val(images, image);
    return true;
}

bool cv_image_is_acceptable(const CvImage *image)
{
    g_autofree char *start = g_strndup(image->base64, strnlen(image->base64, HEADER_BYTES / 3 * 4));
    gsize length = 0;
    g_autofree guchar *bytes = g_base64_decode(start, &length);

    return check((Header){bytes, length}, strlen(image->base64) / 4 * 3, NULL);
}
