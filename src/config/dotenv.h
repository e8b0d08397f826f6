/* Files of NAME=value lines. */
#pragma once

#include "config/diagnostics.h"

/* Sets the file's variables in this process, over any that are set. Call before any thread starts.
 * Lines may have `export`, quotes and comments; nothing is expanded. No message shows a value. */
void cv_dotenv_load(const char *path, CvDiagnostics *diagnostics);
