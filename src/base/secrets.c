#include "base/secrets.h"

#include <stdatomic.h>
#include <string.h>

#include "base/names.h"
#include "base/redaction.h"

enum {
    MIN_SECRET_BYTES = 8
};

struct CvSecrets {
    GPtrArray *values; /* longest first, in case one holds another */
    atomic_bool has_masked;
};

CvSecrets *cv_secrets_new(void)
{
    CvSecrets *secrets = g_new0(CvSecrets, 1);

    secrets->values = g_ptr_array_new_with_free_func(g_free);
    return secrets;
}

static int longest_first(const void *left, const void *right)
{
    return (int)strlen(*(char *const *)right) - (int)strlen(*(char *const *)left);
}

void cv_secrets_add(CvSecrets *secrets, const char *value)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(value ? value : ""));

    if (strlen(trimmed) < MIN_SECRET_BYTES || cv_names_contain(secrets->values, trimmed))
        return;
    g_ptr_array_add(secrets->values, g_steal_pointer(&trimmed));
    g_ptr_array_sort(secrets->values, longest_first);
}

void cv_secrets_note_masking(const CvSecrets *secrets)
{
    ((CvSecrets *)secrets)->has_masked = true;
}

const char *cv_secrets_mask_in(const CvSecrets *secrets, const char *text)
{
    if (!secrets->has_masked)
        return NULL;
    if (strstr(text, CV_REDACTED))
        return CV_REDACTED;
    return strstr(text, CV_SECRET_MASK) ? CV_SECRET_MASK : NULL;
}

static void mask_one(const CvSecrets *secrets, GString *text, const char *secret)
{
    size_t length = strlen(secret);
    const char *found = memmem(text->str, text->len, secret, length);

    if (!found)
        return;
    cv_secrets_note_masking(secrets);

    g_autoptr(GString) masked = g_string_sized_new(text->len);
    const char *rest = text->str;
    const char *end = text->str + text->len;

    for (; found; found = memmem(rest, (size_t)(end - rest), secret, length)) {
        g_string_append_len(masked, rest, found - rest);
        g_string_append(masked, CV_SECRET_MASK);
        rest = found + length;
    }
    g_string_append_len(masked, rest, end - rest);
    g_string_truncate(text, 0);
    g_string_append_len(text, masked->str, (gssize)masked->len);
}

/* Returns the length of the longest suffix of `text` that is a prefix of `secret`. */
static size_t open_prefix_length(const GString *text, const char *secret)
{
    const char *end = text->str + text->len;

    for (size_t length = MIN(text->len, strlen(secret) - 1); length > 0; length--) {
        if (*(end - length) == secret[0] && memcmp(end - length, secret, length) == 0)
            return length;
    }
    return 0;
}

size_t cv_secrets_mask_pending(const CvSecrets *secrets, GString *pending)
{
    size_t held = 0;

    for (guint i = 0; i < secrets->values->len; i++)
        mask_one(secrets, pending, secrets->values->pdata[i]);
    for (guint i = 0; i < secrets->values->len; i++) {
        size_t open = open_prefix_length(pending, secrets->values->pdata[i]);

        held = MAX(held, open);
    }
    return pending->len - held;
}

char *cv_secrets_mask(const CvSecrets *secrets, const char *text)
{
    GString *masked = g_string_new(text);

    cv_secrets_mask_pending(secrets, masked);
    return g_string_free(masked, FALSE);
}

char *cv_secrets_scrub(const CvSecrets *secrets, const char *text, bool redacts)
{
    g_autofree char *masked = cv_secrets_mask(secrets, text);
    char *redacted = redacts ? cv_redact(masked) : NULL;

    if (!redacted)
        return g_steal_pointer(&masked);
    cv_secrets_note_masking(secrets);
    return redacted;
}

void cv_secrets_find(const CvSecrets *secrets, const char *bytes, size_t length, bool redacts,
                     GArray *spans)
{
    guint before = spans->len;

    for (guint i = 0; i < secrets->values->len; i++) {
        const char *secret = secrets->values->pdata[i];
        size_t size = strlen(secret);
        size_t end = 0;

        for (const char *found; (found = memmem(bytes + end, length - end, secret, size));) {
            end = (size_t)(found - bytes) + size;
            cv_spans_add(spans, end - size, end, CV_SECRET_MASK);
        }
    }
    if (redacts)
        cv_redaction_find(bytes, length, spans);
    if (spans->len > before)
        cv_secrets_note_masking(secrets);
}

void cv_secrets_free(CvSecrets *secrets)
{
    g_ptr_array_unref(secrets->values);
    g_free(secrets);
}
