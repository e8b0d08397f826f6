#include "tools/web/fetch_result.h"

#include <string.h>

#include "base/text.h"
#include "tools/json_fit.h"

enum {
    MAX_TYPE_CHARACTERS = 80,
    /* The size of an entry without its URL and its text. */
    ENTRY_OVERHEAD_BYTES = 200,
};

/* Returns the owned part of `text` from `offset` that fits `room`, and a note if there is more. */
static char *cut_part(const char *text, size_t offset, size_t room, bool is_response_cut)
{
    size_t length = strlen(text);
    size_t start = cv_text_fit(text, length, offset);
    size_t end = start + cv_json_fit(text + start, room);
    GString *part = g_string_new_len(text + start, (gssize)(end - start));

    if (offset > length)
        g_string_append_printf(part, "[The page ends before offset %zu.]", offset);
    else if (end < length)
        g_string_append_printf(part, "\n[There is more: fetch this URL with offset %zu.]", end);
    else if (is_response_cut)
        cv_web_append_cut_note(part);
    return g_string_free(part, FALSE);
}

json_t *cv_fetch_page_entry(const char *url, const CvWebResponse *response,
                            const CvFetchExcerpt *excerpt)
{
    g_autofree char *type = cv_text_one_line(response->content_type, MAX_TYPE_CHARACTERS);
    json_t *entry = json_pack("{ss si}", "url", url, "statusCode", response->status);

    cv_json_set_text(entry, "contentType", type);
    if (!response->text) {
        json_object_set_new(entry, "error", json_sprintf("the content is not text (%s)", type));
        return entry;
    }

    /* The text is masked before it is cut, as a cut could leave half of a key. */
    g_autofree char *text = cv_secrets_scrub(excerpt->secrets, response->text, excerpt->redacts);
    size_t overhead = MIN(excerpt->share_bytes / 2, strlen(url) + ENTRY_OVERHEAD_BYTES);
    g_autofree char *body =
        cut_part(text, excerpt->offset, excerpt->share_bytes - overhead, response->is_cut);

    json_object_set_new(entry, "contentLength", json_integer((json_int_t)strlen(text)));
    cv_json_set_text(entry, "body", body);
    return entry;
}

json_t *cv_fetch_failure_entry(const char *url, const GError *error)
{
    return json_pack("{ss so}", "url", url, "error", cv_json_text(error->message));
}

static bool has_failed(const json_t *entry)
{
    return json_object_get(entry, "error") || cv_json_get_integer(entry, "statusCode", 0) >= 400;
}

static char *word_single(const json_t *entry)
{
    const char *url = cv_json_get_text(entry, "url");
    const char *error = cv_json_get_text(entry, "error");

    if (error)
        return g_strdup_printf("Error fetching %s: %s", url, error);
    return g_strdup_printf("%s %s (Status: %d, Length: %d bytes):\n\n%s",
                           has_failed(entry) ? "Error fetching" : "Successfully fetched", url,
                           (int)cv_json_get_integer(entry, "statusCode", 0),
                           (int)cv_json_get_integer(entry, "contentLength", 0),
                           cv_json_get_text(entry, "body"));
}

char *cv_fetch_result_text(const json_t *entries)
{
    if (json_array_size(entries) == 1)
        return word_single(json_array_get(entries, 0));
    return cv_json_dump(entries);
}

bool cv_fetch_result_is_error(const json_t *entries)
{
    for (size_t i = 0; i < json_array_size(entries); i++) {
        if (!has_failed(json_array_get(entries, i)))
            return false;
    }
    return true;
}
