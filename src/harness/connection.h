/* One harness process's protocol state: turns output into events and queues input. Does no I/O. */
#pragma once

#include "harness/driver.h"
#include "harness/event.h"
#include "model/reply.h"

/* These functions are for the code that runs the process. */

/* Returns an owned connection, opened by the driver. It borrows all arguments until it is freed. */
CvHarnessConnection *cv_harness_connection_new(const CvDriver *driver, const CvHarnessJob *job,
                                               const CvSecrets *secrets);

/* Returns whether `bytes`, split anywhere, ended an event. A line over 64 MiB fails the turn. */
bool cv_harness_connection_feed(CvHarnessConnection *connection, const char *bytes, size_t length);

/* Feeds bytes from the process's standard error. */
void cv_harness_connection_feed_errors(CvHarnessConnection *connection, const char *bytes,
                                       size_t length);

/* Reports that the output has ended, which may happen before the turn has ended. */
void cv_harness_connection_end(CvHarnessConnection *connection);

/* Returns the oldest event, owned, or NULL. */
CvHarnessEvent *cv_harness_connection_take_event(CvHarnessConnection *connection);

/* Returns the owned bytes to write to the process since the last call, and whether its input is to
 * be closed after them. */
GString *cv_harness_connection_take_input(CvHarnessConnection *connection, bool *is_last);

/* `refusal` is NULL to allow the calls of a CV_HARNESS_EVENT_QUESTION. */
void cv_harness_connection_answer(CvHarnessConnection *connection, const CvHarnessEvent *question,
                                  const char *refusal);

/* Returns whether the CLI could be asked to end its turn. */
bool cv_harness_connection_interrupt(CvHarnessConnection *connection);

/* Returns whether the CLI could be given `message` now. The model has seen it only at
 * CV_HARNESS_EVENT_HEARD, which may never come. */
bool cv_harness_connection_steer(CvHarnessConnection *connection, const char *message);

/* The borrowed paths that were given to cv_harness_connection_note_readable. */
const GPtrArray *cv_harness_connection_readable(const CvHarnessConnection *connection);

/* Returns the borrowed start of the last line that was not an event, or NULL. */
const char *cv_harness_connection_stray_line(const CvHarnessConnection *connection);

/* Returns the owned end of the CLI's standard error as one line, without keys or colour. */
char *cv_harness_connection_error_tail(const CvHarnessConnection *connection);

/* Returns how long the CLI may now go without an event: the job's idle timeout, and more while a
 * call runs or a retry is due. */
uint64_t cv_harness_connection_allowed_silence_ms(const CvHarnessConnection *connection);

void cv_harness_connection_free(CvHarnessConnection *connection);

/* These are for drivers. Any string argument may be NULL, as for a field that the CLI left out. */

/* Takes `line`, and sends it as one line of JSON. The end of the turn closes the input. */
void cv_harness_connection_send(CvHarnessConnection *connection, json_t *line);

/* The oldest steering message is now in the conversation. That counts once a reply follows. */
void cv_harness_connection_note_heard(CvHarnessConnection *connection);

/* The model is replying, and the conversation so far can be resumed under the ID `session`. A CLI
 * names the ID sooner, but may not have saved anything by then. May be repeated. */
void cv_harness_connection_note_reply(CvHarnessConnection *connection, const char *session);

/* Adds a JSON string to the message being written, and ignores any other value. */
void cv_harness_connection_add_text(CvHarnessConnection *connection, CvChannel channel,
                                    const json_t *piece);

/* Ends that message. `whole` is its text as a JSON string, used only if no piece came; or NULL. A
 * message with no text is dropped. The last message is the task's output. */
void cv_harness_connection_end_message(CvHarnessConnection *connection, const json_t *whole);

/* Notes a reply with no text, which means that the message before it is not the answer. */
void cv_harness_connection_note_blank_reply(CvHarnessConnection *connection);

/* Each takes `calls`. `id` ties them to their result, and may be given to more than one. A
 * reference to `question` is kept, for the driver's `answer`. */
void cv_harness_connection_start_call(CvHarnessConnection *connection, const char *id,
                                      json_t *calls);
void cv_harness_connection_ask(CvHarnessConnection *connection, const char *id, json_t *calls,
                               json_t *question);
void cv_harness_connection_note_denial(CvHarnessConnection *connection, const char *id,
                                       json_t *calls);

/* `output` is a JSON string, or an array of blocks with "text". A denied call is an error. */
void cv_harness_connection_end_call(CvHarnessConnection *connection, const char *id,
                                    const json_t *output, bool is_error);

/* Reports the running totals of this process, even after the turn has ended. */
void cv_harness_connection_meter(CvHarnessConnection *connection, CvMeter meter);

typedef enum {
    CV_RETRY_CAUSE_FAULT,
    CV_RETRY_CAUSE_RATE_LIMIT,
} CvRetryCause;

/* The CLI will try a request again, and the message being written is discarded. The turn fails at
 * the fifth fault or the hundredth rate limit with no message or result between them. */
void cv_harness_connection_note_retry(CvHarnessConnection *connection, const char *reason,
                                      int64_t delay_ms, CvRetryCause cause);

/* The CLI may read this file or folder of its own as if it were in the project, as it must for a
 * skill or for the rest of a long output. `path` is absolute or starts with "~/". */
void cv_harness_connection_note_readable(CvHarnessConnection *connection, const char *path);

/* Notes that the call stays open but the CLI is not waiting for it. Until the CLI asks about the
 * call, it extends the allowed silence by at most `pause_ms`. */
void cv_harness_connection_stop_awaiting(CvHarnessConnection *connection, const char *id,
                                         uint64_t pause_ms);

/* Notes that a request was sent, for a CLI that shows nothing of a reply until it ends. */
void cv_harness_connection_note_request(CvHarnessConnection *connection);

/* Adds a remark to the task's receipt. */
void cv_harness_connection_remark(CvHarnessConnection *connection, const char *remark);

/* Each ends the turn. Only the first call counts. */
void cv_harness_connection_complete(CvHarnessConnection *connection);
void cv_harness_connection_fail(CvHarnessConnection *connection, const char *reason);
