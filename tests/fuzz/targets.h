/* The fuzz targets: each gives one input to a parser and aborts if a promise of its header breaks.
 * None uses the network or starts a process. docs/testing.md says how to run them. */
#pragma once

#include <glib.h>

/* `input` may hold any bytes. */
typedef void (*CvFuzzFn)(const GString *input);

/* Each is in the file of its name, but for `shell` and `rule`, which share rules.c. */
void cv_fuzz_control(const GString *input);
void cv_fuzz_harness(const GString *input);
void cv_fuzz_markdown(const GString *input);
void cv_fuzz_mcp(const GString *input);
void cv_fuzz_provider(const GString *input);
void cv_fuzz_queue(const GString *input);
void cv_fuzz_records(const GString *input);
void cv_fuzz_rule(const GString *input);
void cv_fuzz_shell(const GString *input);
void cv_fuzz_sse(const GString *input);
void cv_fuzz_team(const GString *input);
