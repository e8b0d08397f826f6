#include "base/clip.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

enum {
    MARKER_BYTES = 80
};

struct CvClip {
    GString *head;
    GString *tail; /* up to twice `half`, so that trimming it is rare */
    size_t half;
    uint64_t total;
    const CvSecrets *secrets; /* or NULL */
    GString *pending;         /* what may be the start of a key */
};

CvClip *cv_clip_new(size_t max_bytes, const CvSecrets *secrets)
{
    CvClip *clip = g_new(CvClip, 1);

    *clip = (CvClip){.head = g_string_new(NULL),
                     .tail = g_string_new(NULL),
                     .half = (max_bytes - MARKER_BYTES) / 2,
                     .secrets = secrets,
                     .pending = g_string_new(NULL)};
    return clip;
}

static void keep(CvClip *clip, const char *bytes, size_t length)
{
    size_t for_head = MIN(length, clip->half - clip->head->len);

    clip->total += length;
    g_string_append_len(clip->head, bytes, (gssize)for_head);
    g_string_append_len(clip->tail, bytes + for_head, (gssize)(length - for_head));
    if (clip->tail->len > 2 * clip->half)
        g_string_erase(clip->tail, 0, (gssize)(clip->tail->len - clip->half));
}

void cv_clip_append(CvClip *clip, const char *bytes, size_t length)
{
    GString *pending = g_string_append_len(clip->pending, bytes, (gssize)length);
    size_t ready = clip->secrets ? cv_secrets_mask_pending(clip->secrets, pending) : pending->len;

    keep(clip, pending->str, ready);
    g_string_erase(pending, 0, (gssize)ready);
}

/* Each bad byte grows to three when it is repaired, so either end may have to be cut again. */
static void append_head(GString *out, const CvClip *clip)
{
    g_autofree char *valid = g_utf8_make_valid(clip->head->str, (gssize)clip->half);

    g_string_append_len(out, valid, (gssize)cv_text_fit(valid, strlen(valid), clip->half));
}

static void append_tail(GString *out, const CvClip *clip)
{
    const char *start = clip->tail->str + clip->tail->len - clip->half;
    g_autofree char *valid = g_utf8_make_valid(start, (gssize)clip->half);
    size_t length = strlen(valid);

    g_string_append(out, valid + cv_text_fit(valid, length, length - clip->half));
}

char *cv_clip_text(CvClip *clip)
{
    keep(clip, clip->pending->str, clip->pending->len);
    g_string_truncate(clip->pending, 0);
    if (clip->total <= 2 * clip->half) {
        g_autoptr(GString) whole = g_string_new_len(clip->head->str, (gssize)clip->head->len);

        g_string_append_len(whole, clip->tail->str, (gssize)clip->tail->len);
        return g_utf8_make_valid(whole->str, (gssize)whole->len);
    }

    GString *text = g_string_new(NULL);

    append_head(text, clip);
    g_string_append_printf(text, "\n[... %" PRIu64 " of %" PRIu64 " bytes left out ...]\n",
                           clip->total - 2 * clip->half, clip->total);
    append_tail(text, clip);
    return g_string_free(text, FALSE);
}

char *cv_clip_string(const char *text, size_t max_bytes)
{
    g_autoptr(CvClip) clip = cv_clip_new(max_bytes, NULL);

    keep(clip, text, strlen(text));
    return cv_clip_text(clip);
}

void cv_clip_free(CvClip *clip)
{
    g_string_free(clip->head, TRUE);
    g_string_free(clip->tail, TRUE);
    g_string_free(clip->pending, TRUE);
    g_free(clip);
}
