#include "tools/mcp/toolset.h"

static void check(const CvToolsetSetup *setup, CvDiagnostics *diagnostics)
{
    cv_report_lack(diagnostics, setup->options->position, "toolset 'mcp'");
}

const CvToolsetType cv_toolset_mcp = {.name = "mcp", .check = check};
