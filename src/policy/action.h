/* A tool call, as the rule engine sees it. An action borrows everything that it points to. */
#pragma once

#include "base/json.h"

typedef enum {
    CV_ACCESS_WRITE,    /* anything not known to be harmless */
    CV_ACCESS_READ,     /* changes nothing */
    CV_ACCESS_DELEGATE, /* starts or stops the caller's own tasks, which grants nothing new */
    CV_ACCESS_SHELL,    /* runs its `cmd` argument, which must be a string */
} CvAccess;

/* Both paths are absolute. */
typedef struct {
    char *spelled;  /* with ".." removed lexically */
    char *resolved; /* with links followed */
} CvActionPath;

typedef enum {
    CV_USE_LIST,  /* only names and sizes are shown */
    CV_USE_READ,  /* the call names the file, and its content is shown */
    CV_USE_FOUND, /* the call finds the file, as a search does, and its content is shown */
    CV_USE_WRITE,
} CvUse;

typedef struct {
    CvActionPath path;
    CvUse use;
} CvFileUse;

/* The files that a shell line is known to use; see tools/shell_files/find.h. */
typedef struct {
    GArray *uses;     /* CvFileUse: the first that needs approval, and the first that is denied */
    bool is_foreseen; /* its safe-list programs only read, and read no guarded file */
    bool is_safe;     /* the line is also just one such command */
} CvShellFiles;

typedef struct {
    const char *tool;
    CvAccess access;
    const json_t *arguments;
    const char *directory; /* the task's working directory, resolved */
    const char *path_key;  /* the argument that holds a path or a list of them, or NULL */
    const CvActionPath *paths;
    size_t path_count;

    /* For an MCP tool, the NULL-terminated "mcp:SERVER:TOOL" names that rules may also use. */
    const char *const *rule_names;

    const GPtrArray *allow_list; /* resolved paths that its toolset may read freely, or NULL */
    const CvShellFiles *files;   /* of a shell action; if NULL, its line is not a safe command */
} CvAction;

/* An action on several paths is judged as one part for each. There is always at least one. */
size_t cv_action_part_count(const CvAction *action);
CvAction cv_action_part(const CvAction *action, size_t index);

/* The borrowed line that a shell action runs; NULL for any other action. */
const char *cv_action_shell_line(const CvAction *action);

/* Whether it is a shell action whose own directory lies outside the task's. */
bool cv_action_runs_elsewhere(const CvAction *action);
