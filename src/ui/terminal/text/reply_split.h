/* Cuts long Markdown in two, so that each part reads by itself as it would in the whole. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Keeps at least half of `text`, which is some kilobytes long, and returns the owned rest. It cuts
 * between blocks if it can, or else sets `is_inside_block`; a code block is then opened again. */
char *cv_reply_split(GString *text, bool *is_inside_block);
