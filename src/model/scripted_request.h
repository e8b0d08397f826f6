/* Plays one step of a script as if a model streamed it. */
#pragma once

#include "model/request.h"

/* Works like cv_request_start, and counts one token for every four bytes. */
CvOp *cv_scripted_request_start(const CvModelClient *client, const CvScript *script,
                                const CvPrompt *prompt, const CvRequestHandler *handler,
                                void *user);
