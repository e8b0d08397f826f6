#include "base/clip.h"

#include <inttypes.h>
#include <string.h>

#include "base/redaction.h"
#include "base/text.h"

enum {
    MARKER_BYTES = 80
};

struct CvClip {
    GString *head;
    GString *tail; /* up to twice `reach`, so that trimming it is rare */
    size_t half;   /* how much of each end is shown */
    size_t reach;  /* how much of each end is kept, to find a credential that a cut would split */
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
    clip->reach = clip->half + CV_LONGEST_CREDENTIAL_BYTES;
    return clip;
}

static void keep(CvClip *clip, const char *bytes, size_t length)
{
    size_t for_head = MIN(length, clip->reach - clip->head->len);

    clip->total += length;
    g_string_append_len(clip->head, bytes, (gssize)for_head);
    g_string_append_len(clip->tail, bytes + for_head, (gssize)(length - for_head));
    if (clip->tail->len > 2 * clip->reach)
        g_string_erase(clip->tail, 0, (gssize)(clip->tail->len - clip->reach));
}

void cv_clip_append(CvClip *clip, const char *bytes, size_t length)
{
    GString *pending = g_string_append_len(clip->pending, bytes, (gssize)length);
    size_t ready = clip->secrets ? cv_secrets_mask_pending(clip->secrets, pending) : pending->len;

    keep(clip, pending->str, ready);
    g_string_erase(pending, 0, (gssize)ready);
}

/* Returns the credential that `offset` is in, or an empty span there. A credential must not be cut,
 * as the remaining part would no longer be recognised. */
static CvSpan credential_at(const GString *bytes, size_t offset)
{
    g_autoptr(GArray) spans = cv_spans_new();

    cv_redaction_find(bytes->str, bytes->len, spans);

    const CvSpan *split = cv_spans_overlapping(spans, offset, offset);

    return split ? *split : (CvSpan){.start = offset, .end = offset};
}

/* Returns the owned repaired text. Repair triples each bad byte, so it must precede the cut. */
static GString *repaired(const GString *bytes)
{
    g_autofree char *valid = g_utf8_make_valid(bytes->str, (gssize)bytes->len);

    return g_string_new(valid);
}

char *cv_clip_text(CvClip *clip)
{
    keep(clip, clip->pending->str, clip->pending->len);
    g_string_truncate(clip->pending, 0);
    if (clip->total == clip->head->len + clip->tail->len)
        g_string_prepend_len(clip->tail, clip->head->str, (gssize)clip->head->len);

    g_autoptr(GString) tail = repaired(clip->tail);

    if (clip->total <= 2 * clip->half)
        return g_string_free(g_steal_pointer(&tail), FALSE);

    GString *text = repaired(clip->head);
    size_t head_end = credential_at(text, cv_text_fit(text->str, text->len, clip->half)).start;
    size_t tail_start =
        credential_at(tail, cv_text_fit(tail->str, tail->len, tail->len - clip->half)).end;
    uint64_t shown = MIN(head_end + tail->len - tail_start, 2 * clip->half);

    g_string_truncate(text, head_end);
    g_string_append_printf(text, "\n[... %" PRIu64 " of %" PRIu64 " bytes left out ...]\n%s",
                           clip->total - shown, clip->total, tail->str + tail_start);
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
