/* Lists the toolsets that a team file can name. */
#pragma once

#include "tools/tool.h"

/* Returns a NULL-terminated list. */
const CvToolsetType *const *cv_catalog_toolsets(void);

/* Returns an owned array of every static CvTool, transfer_task included. */
GPtrArray *cv_catalog_tools(void);
