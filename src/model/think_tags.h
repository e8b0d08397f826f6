/* Some servers leave a model's reasoning at the start of its text, between tags such as <think> and
 * </think>. This tells the two apart as the text arrives. Does no I/O. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Starts zeroed. */
typedef struct {
    GString *undecided;  /* trailing text that may be the start of a tag; or NULL */
    const char *closing; /* the tag that ends the reasoning that is open, or NULL */
    bool has_reasoned;   /* a pair of tags has opened */
    bool is_past_tags;   /* the text proper has begun, and any tag in it is only text */
} CvThinkTags;

/* Appends each part of `piece` to `text` or to `reasoning`, or keeps it until more is known. */
void cv_think_tags_feed(CvThinkTags *tags, const char *piece, GString *text, GString *reasoning);

/* Appends any text that was held back. Call it when no more will come. */
void cv_think_tags_flush(CvThinkTags *tags, GString *text, GString *reasoning);

void cv_think_tags_clear(CvThinkTags *tags);

/* Some chat templates put the opening tag in the prompt, so that a reply has only the closing one.
 * Returns what follows that tag in the whole of `text`, or else `text`. */
const char *cv_think_tags_skip_unopened(const char *text);
