/* Carries out the commands by which a user steers a session. */
#pragma once

#include "core/command.h"
#include "runtime/task/tree.h"

/* Applies a command that acts at once, except a merge or a command that ends the session. Work that
 * must wait for the root to be idle is added to `turns`, a queue of owned CvCommand. */
void cv_controls_apply(CvTree *tree, const CvCommand *command, GQueue *turns);

/* Says how a command went: to `reply` or, if that is NULL, in a note to the user. `text` and
 * `error` may be NULL. `reply` gets an error if what the command changed is not stored. */
void cv_controls_reply(CvTree *tree, CvResponder *reply, const char *text, const GError *error);
