/* How a text file is saved: its byte order mark, and the ends of its lines. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *mark;    /* that the file starts with; may be empty */
    const char *charset; /* NULL for UTF-8, or for a charset that no mark names */
} CvEncoding;

/* Returns the static encoding of a file that starts with `bytes`. */
const CvEncoding *cv_encoding_of(const GString *bytes);

/* Removes the mark and converts UTF-16 to UTF-8, in place. Returns the static encoding that undoes
 * that. What cannot be converted stays as it is. */
const CvEncoding *cv_encoding_decode(GString *bytes);

/* Undoes cv_encoding_decode. */
void cv_encoding_encode(const CvEncoding *encoding, GString *text);

/* Models write plain newlines. This gives each such line of `text` the ending that it has in `old`,
 * and a new line the most common ending there. Returns whether any line changed. */
bool cv_encoding_keep_line_endings(GString *text, const GString *old);
