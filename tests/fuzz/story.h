/* A stream must mean the same however it is cut into pieces. So a target writes down all that came
 * of reading it, as a story, and the stories of two readings are compared. */
#pragma once

#include "base/secrets.h"

#define CV_FUZZ_SECRET "sk-secret-key"

enum {
    CV_FUZZ_SMALL_LIMIT_BYTES = 600 /* so that short inputs reach what happens past a limit */
};

/* Reads `input` in pieces of `size`, and appends all that came of it to `story`. */
typedef void (*CvFuzzReadFn)(const GString *input, size_t size, const void *variant,
                             GString *story);

/* Reads `input` whole and in small pieces, and aborts if the stories differ. `variant` is passed
 * on. */
void cv_fuzz_assert_cuts_do_not_matter(CvFuzzReadFn read, const GString *input,
                                       const void *variant);

/* Appends a line. Aborts unless `text` is NULL or valid UTF-8. */
void cv_fuzz_tell(GString *story, const char *text);

/* Also aborts if it holds CV_FUZZ_SECRET. */
void cv_fuzz_tell_masked(GString *story, const char *text);

/* Borrowed for good. They mask CV_FUZZ_SECRET. */
const CvSecrets *cv_fuzz_secrets(void);
