/* This part of `covey doctor` starts MCP servers. */
#pragma once

#include "cli/setup/setup.h"

/* Starts every MCP server of a team whose agents are all prepared, prints what each offers or why
 * it failed, and stops them. Returns an exit code. */
int cv_doctor_try_servers(const CvSetup *setup);
