/* New nodes for a document that is being loaded. A node that was read is never changed, as aliases
 * share it: change a copy. The document owns every result. */
#pragma once

#include "config/document.h"

/* A quoted scalar with a copy of `text`. */
CvNode *cv_edit_text(CvDocument *document, const char *text, CvPosition position);

/* A list or a map with the entries of `original`, or with none if that is NULL or of another kind.
 * It stands at `position` if there is no original. */
CvNode *cv_edit_copy(CvDocument *document, const CvNode *original, CvNodeKind kind,
                     CvPosition position);

void cv_edit_append(CvNode *list, const CvNode *item);

/* Replaces the key's value where it stands, or adds the key at the end. */
void cv_edit_set(CvNode *map, const CvNode *key, const CvNode *value);

/* The same with a new key, which stands where its value does. */
void cv_edit_put(CvDocument *document, CvNode *map, const char *key, const CvNode *value);

/* Does nothing if there is no such key. */
void cv_edit_remove(CvNode *map, const char *key);

/* Changes `entry`, a copy of a mapping. */
typedef void (*CvEditFn)(CvDocument *document, CvNode *entry, void *user);

/* Puts each mapping under the top-level key `section` through `edit`. */
void cv_edit_section(CvDocument *document, const char *section, CvEditFn edit, void *user);
