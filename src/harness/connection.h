/* The exchange with one harness process: its output in, and news and input out. Does no I/O. */
#pragma once

#include "harness/driver.h"
#include "harness/event.h"
#include "model/reply.h"

/* For whoever runs the process. */

/* Returns an owned dialogue that the driver has opened. All arguments are borrowed as long. */
CvDialogue *cv_dialogue_new(const CvDriver *driver, const CvHarnessJob *job,
                            const CvSecrets *secrets);

/* `bytes` may be split anywhere. A line over 64 MiB fails the turn. Returns whether an event
 * ended in them. */
bool cv_dialogue_feed(CvDialogue *dialogue, const char *bytes, size_t length);

/* The same for its standard error. */
void cv_dialogue_feed_errors(CvDialogue *dialogue, const char *bytes, size_t length);

/* The output has ended. There may still be no verdict. */
void cv_dialogue_end(CvDialogue *dialogue);

/* Returns the oldest owned news, or NULL. */
CvNews *cv_dialogue_take_news(CvDialogue *dialogue);

/* Returns the owned bytes to write to the process since the last call, and whether its input is to
 * be closed after them. */
GString *cv_dialogue_take_input(CvDialogue *dialogue, bool *is_last);

/* `refusal` is NULL to allow the calls of a CV_NEWS_QUESTION. */
void cv_dialogue_answer(CvDialogue *dialogue, const CvNews *question, const char *refusal);

/* Returns whether the CLI could be asked to end its turn. */
bool cv_dialogue_interrupt(CvDialogue *dialogue);

/* Returns whether the CLI could be given `message` now. Its model has it only at CV_NEWS_HEARD,
 * which may never come. */
bool cv_dialogue_steer(CvDialogue *dialogue, const char *message);

/* The borrowed paths that were given to cv_dialogue_note_readable. */
const GPtrArray *cv_dialogue_readable(const CvDialogue *dialogue);

/* The borrowed start of the last line that was no event, or NULL. */
const char *cv_dialogue_stray_line(const CvDialogue *dialogue);

/* Returns the owned end of its standard error as one line, without keys or colour. */
char *cv_dialogue_error_tail(const CvDialogue *dialogue);

/* How long it may now go without an event: the job's idle timeout, and more while a call runs or a
 * retry is due. */
uint64_t cv_dialogue_allowed_silence_ms(const CvDialogue *dialogue);

void cv_dialogue_free(CvDialogue *dialogue);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvDialogue, cv_dialogue_free)

/* For drivers. Every string argument may be NULL, as a field that the CLI left out would be. */

/* Takes `line`, and sends it as one line of JSON. A verdict closes the input. */
void cv_dialogue_send(CvDialogue *dialogue, json_t *line);

/* The oldest steering message is now in the conversation. That counts once a reply follows. */
void cv_dialogue_note_heard(CvDialogue *dialogue);

/* The model is replying, and the conversation so far can be resumed under the ID `session`. A CLI
 * names the ID sooner, but may not have saved anything by then. May be repeated. */
void cv_dialogue_note_reply(CvDialogue *dialogue, const char *session);

/* Adds a JSON string to the message being written, and ignores any other value. */
void cv_dialogue_add_text(CvDialogue *dialogue, CvChannel channel, const json_t *piece);

/* Ends that message. `whole` is its text as a JSON string, used only if no piece came; or NULL.
 * A message with no text is none. The last message is the task's output. */
void cv_dialogue_end_message(CvDialogue *dialogue, const json_t *whole);

/* Its model has given a reply with no text, so the message before that is not its answer. */
void cv_dialogue_note_blank_reply(CvDialogue *dialogue);

/* Each takes `calls`. `id` ties them to their result, and may be given to more than one. A
 * reference to `question` is kept, for the driver's `answer`. */
void cv_dialogue_start_call(CvDialogue *dialogue, const char *id, json_t *calls);
void cv_dialogue_ask(CvDialogue *dialogue, const char *id, json_t *calls, json_t *question);
void cv_dialogue_note_denial(CvDialogue *dialogue, const char *id, json_t *calls);

/* `output` is a JSON string, or an array of blocks with "text". A call that was denied is an
 * error. */
void cv_dialogue_end_call(CvDialogue *dialogue, const char *id, const json_t *output,
                          bool is_error);

/* Reports the running totals of this process, even after the verdict. */
void cv_dialogue_meter(CvDialogue *dialogue, CvMeter meter);

typedef enum {
    CV_SETBACK_FAULT,
    CV_SETBACK_RATE_LIMIT,
} CvSetback;

/* The CLI will try a request again, and the message being written is void. The turn fails at the
 * fifth fault or the hundredth rate limit with no message or result between them. */
void cv_dialogue_note_retry(CvDialogue *dialogue, const char *reason, int64_t delay_ms,
                            CvSetback cause);

/* The CLI may read this file or folder of its own as if it were in the project, as it must for a
 * skill or for the rest of a long output. `path` is absolute or starts with "~/". */
void cv_dialogue_note_readable(CvDialogue *dialogue, const char *path);

/* The call stays open, but the CLI is not waiting for it, so until it is asked about it excuses no
 * more than `pause_ms` of silence. */
void cv_dialogue_stop_awaiting(CvDialogue *dialogue, const char *id, uint64_t pause_ms);

/* For a CLI that shows nothing of a reply until its end: it has sent a request. */
void cv_dialogue_note_request(CvDialogue *dialogue);

/* Something that the task's receipt should say. */
void cv_dialogue_remark(CvDialogue *dialogue, const char *remark);

/* The verdict on the turn. The first stands. */
void cv_dialogue_complete(CvDialogue *dialogue);
void cv_dialogue_fail(CvDialogue *dialogue, const char *reason);
