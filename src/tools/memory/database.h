/* Memories in an SQLite file with Docker Agent's table, so that either program can use the other's.
 * Every call blocks. */
#pragma once

#include <stdatomic.h>

#include "base/json.h"

typedef struct CvMemories CvMemories;

/* Returns an owned connection, and creates the file and its folder if need be. A wait for another
 * connection's lock ends early once `*gives_up` is true. That flag must outlive the connection. */
CvMemories *cv_memories_open(const char *path, atomic_bool *gives_up, GError **error);

/* Returns the owned ID of the new memory. `category` may be NULL. */
char *cv_memories_add(CvMemories *memories, const char *text, const char *category, GError **error);

/* Both fail on an unknown ID. A NULL `category` keeps the old one. */
bool cv_memories_update(CvMemories *memories, const char *id, const char *text,
                        const char *category, GError **error);
bool cv_memories_delete(CvMemories *memories, const char *id, GError **error);

/* Returns an owned array, oldest first, of the memories that hold every word of `query` and are in
 * `category`, ignoring case. Either may be NULL. */
json_t *cv_memories_find(CvMemories *memories, const char *query, const char *category,
                         GError **error);

void cv_memories_close(CvMemories *memories);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvMemories, cv_memories_close)
