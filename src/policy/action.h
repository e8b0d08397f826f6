/* A tool call, as the rule engine sees it. */
#pragma once

#include "base/json.h"

typedef enum {
    CV_ACCESS_WRITE,    /* anything not known to be harmless */
    CV_ACCESS_READ,     /* changes nothing */
    CV_ACCESS_DELEGATE, /* starts or stops the caller's own tasks, which grants nothing new */
    CV_ACCESS_SHELL,    /* runs its `cmd` argument */
} CvAccess;

/* Both are absolute. */
typedef struct {
    char *spelled;  /* with ".." removed by spelling alone */
    char *resolved; /* where it really leads */
} CvActionPath;

typedef struct {
    const char *tool;
    CvAccess access;
    const json_t *arguments;
    const char *directory; /* the task's working directory, resolved */
    const char *path_key;  /* the argument that holds a path or a list of them, or NULL */
    const CvActionPath *paths;
    size_t path_count;

    /* Of an MCP tool: the NULL-terminated "mcp:SERVER:TOOL" names that rules may use too. */
    const char *const *rule_names;
} CvAction;
