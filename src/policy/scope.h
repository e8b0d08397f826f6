/* The files that tools may read and write without a rule that names them. Does no I/O. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Why a file is guarded. */
typedef enum {
    CV_GUARD_NONE,
    CV_GUARD_OUTSIDE,   /* it is read, and lies outside the project */
    CV_GUARD_SECRET,    /* it is read, and is an environment file or a key file */
    CV_GUARD_PROTECTED, /* it is written, and says what git, covey or a coding CLI will run */
} CvGuard;

/* A scope owns its members. All paths are absolute and resolved, and include what is below them. */
typedef struct {
    char *project;        /* or NULL, and then the working directory is the project */
    GPtrArray *readable;  /* folders outside the project, such as those of skills */
    GPtrArray *secret;    /* besides those that cv_secret_patterns match */
    GPtrArray *protected; /* besides those that cv_protected_names match */
} CvScope;

/* NULL-terminated patterns of policy/glob.h. A secret pattern matches the end of a path, from a
 * slash on; one that has no slash matches only the file's name. Templates are exempt. A protected
 * name counts in any part of a path. */
extern const char *const cv_secret_patterns[];
extern const char *const cv_protected_names[];

void cv_scope_init(CvScope *scope);

/* Adds all that `other` has, and takes on its project. */
void cv_scope_extend(CvScope *scope, const CvScope *other);

void cv_scope_clear(CvScope *scope);

/* In these functions, `directory` is the working directory and `path` is absolute and clean. */
const char *cv_scope_project(const CvScope *scope, const char *directory);
bool cv_scope_is_outside(const CvScope *scope, const char *directory, const char *path);
bool cv_scope_is_secret(const CvScope *scope, const char *directory, const char *path);
bool cv_scope_is_protected(const CvScope *scope, const char *directory, const char *path);

/* A static sentence about a call that `guard` stops, or NULL for CV_GUARD_NONE. */
const char *cv_guard_reason(CvGuard guard);
