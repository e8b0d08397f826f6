/* Runs git, and waits for a repository's lock, on dedicated threads. In libuv's thread pool, a few
 * slow checkouts would hold up every file tool. */
#pragma once

#include "base/loop.h"

/* Runs `work(user)` on such a thread, and then `done(user)` on the loop. It cannot be cancelled. */
void cv_git_thread_run(uv_loop_t *loop, CvCallback work, CvCallback done, void *user);

/* Like cv_git_thread_run, but any other work that is waiting for a thread goes first. */
void cv_git_thread_run_last(uv_loop_t *loop, CvCallback work, CvCallback done, void *user);
