/* The YAML of the team that runs when there is no team file. */
#pragma once

extern const char cv_built_in_team[];
