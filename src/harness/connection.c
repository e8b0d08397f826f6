#include "harness/connection.h"

#include <string.h>

#include "base/clip.h"
#include "base/line_buffer.h"
#include "base/text.h"
#include "tools/tool.h"

enum {
    MAX_LINE_BYTES = 64 * 1024 * 1024,
    ERROR_TAIL_BYTES = 1000,
    MAX_LOG_LINE_BYTES = 64 * 1024,
    MAX_REASON_CHARACTERS = 600,
    MAX_FAULTS = 5,
    MAX_RATE_LIMITS = 100,
    /* A build may be silent for long, and each CLI has a limit of its own on commands. */
    CALL_SILENCE_MS = 30 * 60 * 1000,
};

struct CvHarnessConnection {
    const CvDriver *driver;
    void *state;
    const CvSecrets *secrets;
    uint64_t idle_timeout_ms;

    CvLineBuffer line; /* nothing more is read after a line that is too long */
    char *stray_line;
    GString *log_line;
    GString *error_tail;
    GString *input;
    bool is_input_closed;

    GQueue events;
    CvReply message; /* the one being written */
    int heard;       /* steering messages since the last reply */
    bool is_saved;   /* CV_HARNESS_EVENT_SAVED has been given since the last steering message */
    int faults;      /* these two count retries since the last message or result */
    int rate_limits;
    json_t *pauses;          /* for each open call's ID, the extra silence in ms that it allows */
    uint64_t retry_delay_ms; /* applies until the next event */
    GPtrArray *readable;
    bool has_turn_ended;
};

/* Events after the end of the turn are dropped, except usage, which is billed all the same. */
static void add_event(CvHarnessConnection *connection, CvHarnessEvent event)
{
    CvHarnessEvent *copy = g_memdup2(&event, sizeof event);

    if (connection->has_turn_ended && event.type != CV_HARNESS_EVENT_USAGE) {
        cv_harness_event_free(copy);
        return;
    }
    if (event.type == CV_HARNESS_EVENT_MESSAGE || event.type == CV_HARNESS_EVENT_RESULT)
        connection->faults = connection->rate_limits = 0;
    connection->retry_delay_ms = event.delay_ms;
    g_queue_push_tail(&connection->events, copy);
}

static void on_delta(CvChannel channel, const char *text, size_t length, void *connection)
{
    add_event(connection, (CvHarnessEvent){channel == CV_CHANNEL_TEXT ? CV_HARNESS_EVENT_TEXT
                                                                      : CV_HARNESS_EVENT_REASONING,
                                           .text = g_strndup(text, length)});
}

static char *one_safe_line(const CvHarnessConnection *connection, const char *text)
{
    g_autofree char *masked = cv_secrets_mask(connection->secrets, text);

    return cv_text_one_line(masked, MAX_REASON_CHARACTERS);
}

CvHarnessConnection *cv_harness_connection_new(const CvDriver *driver, const CvHarnessJob *job,
                                               const CvSecrets *secrets)
{
    CvHarnessConnection *connection = g_new(CvHarnessConnection, 1);

    *connection = (CvHarnessConnection){.driver = driver,
                                        .secrets = secrets,
                                        .idle_timeout_ms = job->idle_timeout_ms,
                                        .readable = g_ptr_array_new_with_free_func(g_free),
                                        .pauses = json_object(),
                                        .line = cv_line_buffer_start(MAX_LINE_BYTES),
                                        .log_line = g_string_new(NULL),
                                        .error_tail = g_string_new(NULL),
                                        .input = g_string_new(NULL)};
    cv_reply_init(&connection->message, secrets, on_delta, connection);
    connection->state = driver->open(job, connection);
    return connection;
}

static bool end_line(CvHarnessConnection *connection)
{
    const GString *line = connection->line.text;
    g_autoptr(json_t) event = cv_json_parse_lossy(line->str, line->len, NULL);

    if (json_is_object(event)) {
        connection->driver->decode(connection->state, event, connection);
    } else if (!cv_text_is_blank(line->str)) {
        g_free(connection->stray_line);
        connection->stray_line = one_safe_line(connection, line->str);
    }
    cv_line_buffer_drop(&connection->line);
    return json_is_object(event);
}

bool cv_harness_connection_feed(CvHarnessConnection *connection, const char *bytes, size_t length)
{
    const char *end = bytes + length;
    bool has_event = false;

    while (bytes < end && !connection->line.is_too_long) {
        bool is_whole = cv_line_buffer_gather(&connection->line, &bytes, end);

        if (connection->line.is_too_long)
            cv_harness_connection_fail(connection, "it printed a line of over 64 MiB");
        else if (is_whole)
            has_event |= end_line(connection);
    }
    cv_reply_report(&connection->message);
    return has_event;
}

/* Keys are masked before the line is cut, since a cut could leave half of a key. */
static void end_log_line(CvHarnessConnection *connection)
{
    const CvDriver *driver = connection->driver;
    GString *tail = connection->error_tail;
    g_autofree char *line =
        g_utf8_make_valid(connection->log_line->str, (gssize)connection->log_line->len);

    g_string_truncate(connection->log_line, 0);
    if (driver->decode_log && driver->decode_log(connection->state, line, connection))
        return;
    g_string_append(tail, line);
    cv_secrets_mask_pending(connection->secrets, tail);
    if (tail->len > ERROR_TAIL_BYTES)
        g_string_erase(tail, 0,
                       (gssize)cv_text_fit(tail->str, tail->len, tail->len - ERROR_TAIL_BYTES));
}

void cv_harness_connection_feed_errors(CvHarnessConnection *connection, const char *bytes,
                                       size_t length)
{
    for (size_t i = 0; i < length; i++) {
        g_string_append_c(connection->log_line, bytes[i]);
        if (bytes[i] == '\n' || connection->log_line->len >= MAX_LOG_LINE_BYTES)
            end_log_line(connection);
    }
}

char *cv_harness_connection_error_tail(const CvHarnessConnection *connection)
{
    g_autoptr(GRegex) colour = g_regex_new("\\e\\[[0-9;]*m", 0, 0, NULL);
    g_autofree char *plain =
        g_regex_replace_literal(colour, connection->error_tail->str, -1, 0, "", 0, NULL);

    return cv_text_one_line(plain, G_MAXINT);
}

uint64_t cv_harness_connection_allowed_silence_ms(const CvHarnessConnection *connection)
{
    uint64_t pause_ms = connection->retry_delay_ms;
    const char *id = NULL;
    const json_t *pause = NULL;

    json_object_foreach (connection->pauses, id, pause) {
        pause_ms = MAX(pause_ms, (uint64_t)json_integer_value(pause));
    }
    return connection->idle_timeout_ms + MIN(pause_ms, CALL_SILENCE_MS);
}

void cv_harness_connection_end(CvHarnessConnection *connection)
{
    end_log_line(connection);
    if (!connection->line.is_too_long)
        end_line(connection);
    if (!connection->has_turn_ended && connection->driver->conclude)
        connection->driver->conclude(connection->state, connection);
    cv_reply_flush(&connection->message);
}

CvHarnessEvent *cv_harness_connection_take_event(CvHarnessConnection *connection)
{
    return g_queue_pop_head(&connection->events);
}

GString *cv_harness_connection_take_input(CvHarnessConnection *connection, bool *is_last)
{
    GString *input = connection->input;

    connection->input = g_string_new(NULL);
    *is_last = connection->is_input_closed;
    return input;
}

void cv_harness_connection_answer(CvHarnessConnection *connection, const CvHarnessEvent *question,
                                  const char *refusal)
{
    connection->driver->answer(connection->state, question->question, refusal, connection);
}

bool cv_harness_connection_interrupt(CvHarnessConnection *connection)
{
    return !connection->is_input_closed && connection->driver->interrupt &&
           connection->driver->interrupt(connection->state, connection);
}

bool cv_harness_connection_steer(CvHarnessConnection *connection, const char *message)
{
    return !connection->is_input_closed && connection->driver->steer &&
           connection->driver->steer(connection->state, message, connection);
}

const char *cv_harness_connection_stray_line(const CvHarnessConnection *connection)
{
    return connection->stray_line;
}

void cv_harness_connection_free(CvHarnessConnection *connection)
{
    connection->driver->close(connection->state);
    g_queue_clear_full(&connection->events, (GDestroyNotify)cv_harness_event_free);
    cv_reply_clear(&connection->message);
    cv_line_buffer_clear(&connection->line);
    g_string_free(connection->log_line, TRUE);
    g_string_free(connection->error_tail, TRUE);
    g_string_free(connection->input, TRUE);
    json_decref(connection->pauses);
    g_ptr_array_unref(connection->readable);
    g_free(connection->stray_line);
    g_free(connection);
}

void cv_harness_connection_send(CvHarnessConnection *connection, json_t *line)
{
    g_autofree char *text = cv_json_dump(line);

    if (!connection->is_input_closed)
        g_string_append_printf(connection->input, "%s\n", text);
    json_decref(line);
}

void cv_harness_connection_note_heard(CvHarnessConnection *connection)
{
    connection->heard++;
    connection->is_saved = false;
}

void cv_harness_connection_note_reply(CvHarnessConnection *connection, const char *session)
{
    for (; connection->heard > 0; connection->heard--)
        add_event(connection, (CvHarnessEvent){.type = CV_HARNESS_EVENT_HEARD});
    /* The ID goes back on a command line, where it must not pass for a flag. */
    if (connection->is_saved || !session || !g_ascii_isalnum(session[0]))
        return;
    connection->is_saved = true;
    add_event(connection, (CvHarnessEvent){CV_HARNESS_EVENT_SAVED, .id = g_strdup(session)});
}

void cv_harness_connection_add_text(CvHarnessConnection *connection, CvChannel channel,
                                    const json_t *piece)
{
    cv_reply_add_text(&connection->message, channel, piece);
}

static void start_next_message(CvHarnessConnection *connection)
{
    cv_reply_clear(&connection->message);
    cv_reply_init(&connection->message, connection->secrets, on_delta, connection);
}

void cv_harness_connection_end_message(CvHarnessConnection *connection, const json_t *whole)
{
    CvReply *message = &connection->message;

    cv_reply_flush(message);
    if (message->text->len == 0 && !message->think_tags.has_reasoned)
        cv_reply_add_text(message, CV_CHANNEL_TEXT, whole);
    cv_reply_flush(message);
    if (message->text->len > 0)
        add_event(connection,
                  (CvHarnessEvent){CV_HARNESS_EVENT_MESSAGE, .text = g_strdup(message->text->str)});
    start_next_message(connection);
}

void cv_harness_connection_note_blank_reply(CvHarnessConnection *connection)
{
    add_event(connection, (CvHarnessEvent){CV_HARNESS_EVENT_MESSAGE, .text = g_strdup("")});
}

static void add_call_event(CvHarnessConnection *connection, CvHarnessEventType type, const char *id,
                           json_t *calls, json_t *question)
{
    json_object_set_new(connection->pauses, id ? id : "", json_integer(CALL_SILENCE_MS));
    cv_reply_report(&connection->message);
    add_event(connection, (CvHarnessEvent){type, g_strdup(id ? id : ""), .calls = calls,
                                           .question = json_incref(question)});
}

void cv_harness_connection_start_call(CvHarnessConnection *connection, const char *id,
                                      json_t *calls)
{
    add_call_event(connection, CV_HARNESS_EVENT_CALL, id, calls, NULL);
}

void cv_harness_connection_ask(CvHarnessConnection *connection, const char *id, json_t *calls,
                               json_t *question)
{
    add_call_event(connection, CV_HARNESS_EVENT_QUESTION, id, calls, question);
}

void cv_harness_connection_note_denial(CvHarnessConnection *connection, const char *id,
                                       json_t *calls)
{
    add_call_event(connection, CV_HARNESS_EVENT_DENIAL, id, calls, NULL);
}

void cv_harness_connection_end_call(CvHarnessConnection *connection, const char *id,
                                    const json_t *output, bool is_error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(CvClip) clip = cv_clip_new(CV_MAX_RESULT_BYTES, connection->secrets);

    json_object_del(connection->pauses, id ? id : "");
    cv_json_append_content(text, output);
    for (size_t i = 0; i < json_array_size(output); i++)
        cv_json_append_content(text, json_object_get(json_array_get(output, i), "text"));
    cv_clip_append(clip, text->str, text->len);
    add_event(connection, (CvHarnessEvent){CV_HARNESS_EVENT_RESULT, g_strdup(id ? id : ""),
                                           cv_clip_text(clip), .is_error = is_error});
}

void cv_harness_connection_meter(CvHarnessConnection *connection, CvMeter meter)
{
    meter.model = g_intern_string(meter.model);
    add_event(connection, (CvHarnessEvent){CV_HARNESS_EVENT_USAGE, .meter = meter});
}

/* Left to themselves, some CLIs retry for minutes and others for ever. */
void cv_harness_connection_note_retry(CvHarnessConnection *connection, const char *reason,
                                      int64_t delay_ms, CvRetryCause cause)
{
    g_autofree char *line = one_safe_line(connection, reason ? reason : "a request failed");

    if (cause == CV_RETRY_CAUSE_RATE_LIMIT)
        connection->rate_limits++;
    else
        connection->faults++;
    if (connection->faults >= MAX_FAULTS || connection->rate_limits >= MAX_RATE_LIMITS) {
        g_autofree char *final = g_strdup_printf("%s (gave up after %d tries)", line,
                                                 connection->faults + connection->rate_limits);

        cv_harness_connection_fail(connection, final);
        return;
    }
    cv_reply_flush(&connection->message);
    start_next_message(connection);
    add_event(connection, (CvHarnessEvent){CV_HARNESS_EVENT_RETRY, .text = g_steal_pointer(&line),
                                           .delay_ms = (uint64_t)MAX(delay_ms, 0)});
}

void cv_harness_connection_note_readable(CvHarnessConnection *connection, const char *path)
{
    if (path)
        g_ptr_array_add(connection->readable, g_strdup(path));
}

const GPtrArray *cv_harness_connection_readable(const CvHarnessConnection *connection)
{
    return connection->readable;
}

void cv_harness_connection_stop_awaiting(CvHarnessConnection *connection, const char *id,
                                         uint64_t pause_ms)
{
    json_integer_set(json_object_get(connection->pauses, id ? id : ""), (json_int_t)pause_ms);
}

void cv_harness_connection_note_request(CvHarnessConnection *connection)
{
    add_event(connection, (CvHarnessEvent){.type = CV_HARNESS_EVENT_REQUEST});
}

void cv_harness_connection_remark(CvHarnessConnection *connection, const char *remark)
{
    add_event(connection, (CvHarnessEvent){CV_HARNESS_EVENT_REMARK, .text = g_strdup(remark)});
}

static void end_turn(CvHarnessConnection *connection, char *failure)
{
    add_event(connection, (CvHarnessEvent){CV_HARNESS_EVENT_TURN_ENDED, .text = failure,
                                           .is_error = failure != NULL});
    connection->has_turn_ended = true;
    connection->is_input_closed = true;
}

void cv_harness_connection_complete(CvHarnessConnection *connection)
{
    cv_harness_connection_end_message(connection, NULL);
    end_turn(connection, NULL);
}

void cv_harness_connection_fail(CvHarnessConnection *connection, const char *reason)
{
    cv_reply_flush(&connection->message);
    end_turn(connection,
             one_safe_line(connection, cv_text_is_blank(reason) ? "it reported an error" : reason));
}
