/* Keeps a task from writing over a change that it has not seen.
 *
 * A version is a digest of a file's content, so a file that was only touched has not changed. A
 * call finds those that its task has seen in `known_versions`, and leaves new ones in `versions`.
 * These functions block. */
#pragma once

#include "tools/invocation.h"

/* Notes the version of `path`. Call it before reading, so a later change counts as unseen. */
void cv_version_note_file(CvInvocation *invocation, const char *path);

#define CV_ALL_BYTES SIZE_MAX

/* Notes that the call shows the text of `path` from `start` up to `end`, which is CV_ALL_BYTES for
 * the rest. Call it after cv_version_note_file. */
void cv_version_note_range(CvInvocation *invocation, const char *path, size_t start, size_t end);

/* Notes that the call shows `line` partly masked. Call it after cv_version_note_file. */
void cv_version_note_masked_line(CvInvocation *invocation, const char *line);

/* Whether the task has been shown such a line, with any indentation. */
bool cv_version_is_masked_line(const CvInvocation *invocation, const char *line);

/* Takes back the ranges that the call has noted, as its result did not reach the model whole. It
 * does not block. */
void cv_version_note_withheld(CvInvocation *invocation);

/* Notes that the call has saved `content` as `path`, of which the task knows `bytes_read`. */
void cv_version_note_content(CvInvocation *invocation, const char *path, const GString *content,
                             size_t bytes_read);

/* Returns how many bytes the task has read from the start of `path` with no gap. That is
 * CV_ALL_BYTES unless the task has been shown only a part of the file. */
size_t cv_version_bytes_read(const CvInvocation *invocation, const char *path);

/* Whether the task had read or written `path` before this call. */
bool cv_version_is_known(const CvInvocation *invocation, const char *path);

/* Whether the task knows `path`, and it now holds something else. A file that is gone has nothing
 * to lose, and is not stale. */
bool cv_version_is_stale(const CvInvocation *invocation, const char *path);
