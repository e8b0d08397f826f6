/* The exchange with one harness process: its output in, and news and input out. Does no I/O. */
#pragma once

#include "harness/driver.h"
#include "harness/event.h"
#include "model/reply.h"

/* For whoever runs the process. */

/* Returns an owned connection that the driver has opened. All arguments are borrowed as long. */
CvHarnessConnection *cv_harness_connection_new(const CvDriver *driver, const CvHarnessJob *job,
                                               const CvSecrets *secrets);

/* `bytes` may be split anywhere. A line over 64 MiB fails the turn. Returns whether an event
 * ended in them. */
bool cv_harness_connection_feed(CvHarnessConnection *connection, const char *bytes, size_t length);

/* The same for its standard error. */
void cv_harness_connection_feed_errors(CvHarnessConnection *connection, const char *bytes,
                                       size_t length);

/* The output has ended. There may still be no verdict. */
void cv_harness_connection_end(CvHarnessConnection *connection);

/* Returns the oldest owned news, or NULL. */
CvHarnessEvent *cv_harness_connection_take_news(CvHarnessConnection *connection);

/* Returns the owned bytes to write to the process since the last call, and whether its input is to
 * be closed after them. */
GString *cv_harness_connection_take_input(CvHarnessConnection *connection, bool *is_last);

/* `refusal` is NULL to allow the calls of a CV_HARNESS_EVENT_QUESTION. */
void cv_harness_connection_answer(CvHarnessConnection *connection, const CvHarnessEvent *question,
                                  const char *refusal);

/* Returns whether the CLI could be asked to end its turn. */
bool cv_harness_connection_interrupt(CvHarnessConnection *connection);

/* Returns whether the CLI could be given `message` now. Its model has it only at
 * CV_HARNESS_EVENT_HEARD, which may never come. */
bool cv_harness_connection_steer(CvHarnessConnection *connection, const char *message);

/* The borrowed paths that were given to cv_harness_connection_note_readable. */
const GPtrArray *cv_harness_connection_readable(const CvHarnessConnection *connection);

/* The borrowed start of the last line that was no event, or NULL. */
const char *cv_harness_connection_stray_line(const CvHarnessConnection *connection);

/* Returns the owned end of its standard error as one line, without keys or colour. */
char *cv_harness_connection_error_tail(const CvHarnessConnection *connection);

/* How long it may now go without an event: the job's idle timeout, and more while a call runs or a
 * retry is due. */
uint64_t cv_harness_connection_allowed_silence_ms(const CvHarnessConnection *connection);

void cv_harness_connection_free(CvHarnessConnection *connection);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvHarnessConnection, cv_harness_connection_free)

/* For drivers. Every string argument may be NULL, as a field that the CLI left out would be. */

/* Takes `line`, and sends it as one line of JSON. A verdict closes the input. */
void cv_harness_connection_send(CvHarnessConnection *connection, json_t *line);

/* The oldest steering message is now in the conversation. That counts once a reply follows. */
void cv_harness_connection_note_heard(CvHarnessConnection *connection);

/* The model is replying, and the conversation so far can be resumed under the ID `session`. A CLI
 * names the ID sooner, but may not have saved anything by then. May be repeated. */
void cv_harness_connection_note_reply(CvHarnessConnection *connection, const char *session);

/* Adds a JSON string to the message being written, and ignores any other value. */
void cv_harness_connection_add_text(CvHarnessConnection *connection, CvChannel channel,
                                    const json_t *piece);

/* Ends that message. `whole` is its text as a JSON string, used only if no piece came; or NULL.
 * A message with no text is none. The last message is the task's output. */
void cv_harness_connection_end_message(CvHarnessConnection *connection, const json_t *whole);

/* Its model has given a reply with no text, so the message before that is not its answer. */
void cv_harness_connection_note_blank_reply(CvHarnessConnection *connection);

/* Each takes `calls`. `id` ties them to their result, and may be given to more than one. A
 * reference to `question` is kept, for the driver's `answer`. */
void cv_harness_connection_start_call(CvHarnessConnection *connection, const char *id,
                                      json_t *calls);
void cv_harness_connection_ask(CvHarnessConnection *connection, const char *id, json_t *calls,
                               json_t *question);
void cv_harness_connection_note_denial(CvHarnessConnection *connection, const char *id,
                                       json_t *calls);

/* `output` is a JSON string, or an array of blocks with "text". A call that was denied is an
 * error. */
void cv_harness_connection_end_call(CvHarnessConnection *connection, const char *id,
                                    const json_t *output, bool is_error);

/* Reports the running totals of this process, even after the verdict. */
void cv_harness_connection_meter(CvHarnessConnection *connection, CvMeter meter);

typedef enum {
    CV_RETRY_CAUSE_FAULT,
    CV_RETRY_CAUSE_RATE_LIMIT,
} CvRetryCause;

/* The CLI will try a request again, and the message being written is void. The turn fails at the
 * fifth fault or the hundredth rate limit with no message or result between them. */
void cv_harness_connection_note_retry(CvHarnessConnection *connection, const char *reason,
                                      int64_t delay_ms, CvRetryCause cause);

/* The CLI may read this file or folder of its own as if it were in the project, as it must for a
 * skill or for the rest of a long output. `path` is absolute or starts with "~/". */
void cv_harness_connection_note_readable(CvHarnessConnection *connection, const char *path);

/* The call stays open, but the CLI is not waiting for it, so until it is asked about it excuses no
 * more than `pause_ms` of silence. */
void cv_harness_connection_stop_awaiting(CvHarnessConnection *connection, const char *id,
                                         uint64_t pause_ms);

/* For a CLI that shows nothing of a reply until its end: it has sent a request. */
void cv_harness_connection_note_request(CvHarnessConnection *connection);

/* Something that the task's receipt should say. */
void cv_harness_connection_remark(CvHarnessConnection *connection, const char *remark);

/* The verdict on the turn. The first stands. */
void cv_harness_connection_complete(CvHarnessConnection *connection);
void cv_harness_connection_fail(CvHarnessConnection *connection, const char *reason);
