/* The fuzz targets: each gives one input to a parser and aborts if a promise of its header breaks.
 * None uses the network or starts a process. docs/testing.md says how to run them. */
#pragma once

#include <glib.h>

/* `input` may hold any bytes. */
typedef void (*CvFuzzFn)(const GString *input);

/* files.c */
void cv_fuzz_team(const GString *input);

/* streams.c */
void cv_fuzz_sse(const GString *input);
void cv_fuzz_provider(const GString *input);
void cv_fuzz_harness(const GString *input);
void cv_fuzz_mcp(const GString *input);

/* rules.c */
void cv_fuzz_shell(const GString *input);
void cv_fuzz_rule(const GString *input);

/* session.c */
void cv_fuzz_markdown(const GString *input);
void cv_fuzz_control(const GString *input);
void cv_fuzz_records(const GString *input);

/* queue.c */
void cv_fuzz_queue(const GString *input);

/* Writes a file in the present directory, which is an empty one of this process's own. */
void cv_fuzz_write(const char *name, const char *bytes, size_t length);

/* Aborts unless `text` is NULL or valid UTF-8. */
void cv_fuzz_assert_text(const char *text);

/* Also aborts if it could drive a terminal. */
void cv_fuzz_assert_printable(const char *text);
