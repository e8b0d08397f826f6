/* Where a path really leads. */
#pragma once

#include <glib.h>

/* Returns the owned absolute form of `path`, taken from the absolute `directory`, with a leading
 * "~" expanded and ".", ".." and every link followed. Unlike realpath it accepts parts that do
 * not exist yet, and follows a link to them. Fails on a loop of links, and on a path
 * longer than PATH_MAX. Blocks. */
char *cv_path_resolve(const char *directory, const char *path, GError **error);

/* Like cv_path_resolve, but works on the text alone, without looking at the disk. */
char *cv_path_absolute(const char *directory, const char *path);

/* Both paths are absolute and clean. Returns the borrowed rest of `path` below `directory`, "." if
 * they are equal, or NULL if `path` is elsewhere. */
const char *cv_path_below(const char *directory, const char *path);

/* Returns the part of `path` below `directory` if there is one, or else `path`. */
const char *cv_path_shortest(const char *directory, const char *path);

/* Returns the owned folder, from the absolute `directory` upwards, in which `name` passes `test`;
 * or NULL. Blocks. */
char *cv_path_find_above(const char *directory, const char *name, GFileTest test);

/* Returns the owned top of the git checkout that holds `directory`, or NULL. Blocks. */
char *cv_path_checkout(const char *directory);

/* Returns the owned root of the project in which the resolved `directory` lies: the top of its git
 * checkout, or else `directory` itself. A checkout at or above the home folder, as people keep for
 * their settings, is not the project of the folders in it. Blocks. */
char *cv_path_project(const char *directory);
