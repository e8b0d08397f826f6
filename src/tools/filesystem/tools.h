/* The tools of the filesystem toolset, and the state that they share. */
#pragma once

#include "tools/filesystem/ignore.h"
#include "tools/filesystem/job.h"

typedef struct {
    GPtrArray *allow_list; /* absolute paths; empty allows all */
    GPtrArray *deny_list;
    bool ignores_vcs;
    CvIgnore *agents_ignore; /* or NULL */
    const CvNode *post_edit; /* a list, or NULL */
} CvFilesystem;

extern const CvFileTool cv_tool_read_file;
extern const CvFileTool cv_tool_read_multiple_files;
extern const CvFileTool cv_tool_list_directory;
extern const CvFileTool cv_tool_directory_tree;
extern const CvFileTool cv_tool_search_files_content;
extern const CvFileTool cv_tool_write_file;
extern const CvFileTool cv_tool_edit_file;
extern const CvFileTool cv_tool_create_directory;
extern const CvFileTool cv_tool_remove_directory;
