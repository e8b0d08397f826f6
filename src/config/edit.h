/* New nodes for a document that is being loaded. A node that was read is never changed, as aliases
 * share it: change a copy. The document owns every result. */
#pragma once

#include "config/document.h"

/* A quoted scalar with a copy of `text`. */
CvNode *cv_edit_text(CvDocument *document, const char *text, CvPosition position);

/* Returns a list or a map with the entries of `original`, or an empty one if that is NULL or of
 * another kind. `position` is used if there is no original. */
CvNode *cv_edit_copy(CvDocument *document, const CvNode *original, CvNodeKind kind,
                     CvPosition position);

void cv_edit_append(CvNode *list, const CvNode *item);

/* Replaces the key's value in place, or adds the key at the end. */
void cv_edit_set(CvNode *map, const CvNode *key, const CvNode *value);

/* Like cv_edit_set, but makes the key node, with the position of `value`. */
void cv_edit_put(CvDocument *document, CvNode *map, const char *key, const CvNode *value);

/* Does nothing if there is no such key. */
void cv_edit_remove(CvNode *map, const char *key);

/* Changes `entry`, a copy of a mapping. */
typedef void (*CvEditFn)(CvDocument *document, CvNode *entry, void *user);

/* Calls `edit` on each mapping under the top-level key `section`. */
void cv_edit_section(CvDocument *document, const char *section, CvEditFn edit, void *user);
