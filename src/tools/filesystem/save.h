/* What write_file and edit_file both do to put text in the job's file. */
#pragma once

#include "tools/filesystem/encoding.h"
#include "tools/filesystem/job.h"

#define CV_KEPT_CRLF_NOTE "\n[The file keeps its CRLF line endings. Only a command can convert it.]"

/* Fails if the file has changed since the task saw it. */
bool cv_save_check_fresh(const CvFileJob *job, GError **error);

/* Fails if `text` copies a line that the task was shown with a mask, since the original may be
 * deleted next. For any other mask of a secret in it, adds a line to `notes`. */
bool cv_save_check_masks(const CvFileJob *job, const char *text, GString *notes, GError **error);

/* Saves `bytes`, with any missing directories, and notes the change on the call. */
bool cv_save(CvFileJob *job, const GString *bytes, GError **error);
