/* A tool that a team file declares with `args` and `required`, as scripts and APIs are. */
#pragma once

#include "tools/invocation.h"

/* Reports a name that models refuse, and a required argument that is not declared. */
void cv_declared_check(const CvNode *name, const CvNode *declaration, CvDiagnostics *diagnostics);

/* Calls `visit` with each tool that a toolset's `options` declare, and its `args` or NULL. */
void cv_declared_each(const CvNode *options,
                      void (*visit)(const char *name, const CvNode *arguments, void *user),
                      void *user);

/* Reports each name under `tools` that a toolset's `options` do not declare. */
void cv_declared_check_listed(const CvNode *options, CvDiagnostics *diagnostics);

/* Returns the owned JSON Schema of the tool's arguments. An argument with no type is a string. */
json_t *cv_declared_schema(const CvNode *declaration);

/* Checks the call's arguments against the names, types and `enum`s of its tool's schema. Removes
 * nulls, and unknown arguments that are false. On a mismatch, fails the call and returns false. */
bool cv_declared_accept(CvInvocation *invocation);

/* Returns the owned text of an argument: a string as it is, and anything else as JSON. */
char *cv_declared_text(const json_t *value);
