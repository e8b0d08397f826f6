/* Formats the result of a call of fetch, which has an entry for each URL. Does no I/O. */
#pragma once

#include "tools/web/request.h"

/* Which part of a page goes into its entry. */
typedef struct {
    size_t offset;
    size_t share_bytes; /* of the result, for the whole entry */
    const CvSecrets *secrets;
    bool redacts;
} CvFetchExcerpt;

/* Each returns an owned entry. `url` is as the model wrote it. */
json_t *cv_fetch_page_entry(const char *url, const CvWebResponse *response,
                            const CvFetchExcerpt *excerpt);
json_t *cv_fetch_failure_entry(const char *url, const GError *error);

/* Returns owned prose for an array of one entry, and JSON for more. */
char *cv_fetch_result_text(const json_t *entries);

/* Whether every entry has failed. */
bool cv_fetch_result_is_error(const json_t *entries);
