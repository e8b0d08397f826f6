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

struct CvDialogue {
    const CvDriver *driver;
    void *state;
    const CvSecrets *secrets;
    uint64_t idle_timeout_ms;

    CvLineBuffer line; /* after one that is too long, no more is read */
    char *stray_line;
    GString *log_line;
    GString *error_tail;
    GString *input;
    bool is_input_closed;

    GQueue news;
    CvReply message; /* the one being written */
    int heard;       /* steering messages since the last reply */
    bool is_saved;   /* CV_NEWS_SAVED has been given since the last steering message */
    int faults;      /* these two count retries since the last message or result */
    int rate_limits;
    json_t *pauses;          /* by the ID of each open call, the silence in ms that it excuses */
    uint64_t retry_delay_ms; /* until there is other news */
    GPtrArray *readable;
    bool has_verdict;
};

/* After the verdict the news is dropped, unless it is usage: that is billed all the same. */
static void add_news(CvDialogue *dialogue, CvNews news)
{
    CvNews *copy = g_memdup2(&news, sizeof news);

    if (dialogue->has_verdict && news.type != CV_NEWS_USAGE) {
        cv_news_free(copy);
        return;
    }
    if (news.type == CV_NEWS_MESSAGE || news.type == CV_NEWS_RESULT)
        dialogue->faults = dialogue->rate_limits = 0;
    dialogue->retry_delay_ms = news.delay_ms;
    g_queue_push_tail(&dialogue->news, copy);
}

static void on_delta(CvChannel channel, const char *text, size_t length, void *dialogue)
{
    add_news(dialogue, (CvNews){channel == CV_CHANNEL_TEXT ? CV_NEWS_TEXT : CV_NEWS_REASONING,
                                .text = g_strndup(text, length)});
}

static char *one_safe_line(const CvDialogue *dialogue, const char *text)
{
    g_autofree char *masked = cv_secrets_mask(dialogue->secrets, text);

    return cv_text_one_line(masked, MAX_REASON_CHARACTERS);
}

CvDialogue *cv_dialogue_new(const CvDriver *driver, const CvHarnessJob *job,
                            const CvSecrets *secrets)
{
    CvDialogue *dialogue = g_new(CvDialogue, 1);

    *dialogue = (CvDialogue){.driver = driver,
                             .secrets = secrets,
                             .idle_timeout_ms = job->idle_timeout_ms,
                             .readable = g_ptr_array_new_with_free_func(g_free),
                             .pauses = json_object(),
                             .line = cv_line_buffer_start(MAX_LINE_BYTES),
                             .log_line = g_string_new(NULL),
                             .error_tail = g_string_new(NULL),
                             .input = g_string_new(NULL)};
    cv_reply_init(&dialogue->message, secrets, on_delta, dialogue);
    dialogue->state = driver->open(job, dialogue);
    return dialogue;
}

static bool end_line(CvDialogue *dialogue)
{
    const GString *line = dialogue->line.text;
    g_autoptr(json_t) event = cv_json_parse_lossy(line->str, line->len, NULL);

    if (json_is_object(event)) {
        dialogue->driver->decode(dialogue->state, event, dialogue);
    } else if (!cv_text_is_blank(line->str)) {
        g_free(dialogue->stray_line);
        dialogue->stray_line = one_safe_line(dialogue, line->str);
    }
    cv_line_buffer_drop(&dialogue->line);
    return json_is_object(event);
}

bool cv_dialogue_feed(CvDialogue *dialogue, const char *bytes, size_t length)
{
    const char *end = bytes + length;
    bool has_event = false;

    while (bytes < end && !dialogue->line.is_too_long) {
        bool is_whole = cv_line_buffer_gather(&dialogue->line, &bytes, end);

        if (dialogue->line.is_too_long)
            cv_dialogue_fail(dialogue, "it printed a line of over 64 MiB");
        else if (is_whole)
            has_event |= end_line(dialogue);
    }
    cv_reply_report(&dialogue->message);
    return has_event;
}

/* Masked before it is cut, as a cut could leave half of a key. */
static void end_log_line(CvDialogue *dialogue)
{
    const CvDriver *driver = dialogue->driver;
    GString *tail = dialogue->error_tail;
    g_autofree char *line =
        g_utf8_make_valid(dialogue->log_line->str, (gssize)dialogue->log_line->len);

    g_string_truncate(dialogue->log_line, 0);
    if (driver->decode_log && driver->decode_log(dialogue->state, line, dialogue))
        return;
    g_string_append(tail, line);
    cv_secrets_mask_pending(dialogue->secrets, tail);
    if (tail->len > ERROR_TAIL_BYTES)
        g_string_erase(tail, 0,
                       (gssize)cv_text_fit(tail->str, tail->len, tail->len - ERROR_TAIL_BYTES));
}

void cv_dialogue_feed_errors(CvDialogue *dialogue, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        g_string_append_c(dialogue->log_line, bytes[i]);
        if (bytes[i] == '\n' || dialogue->log_line->len >= MAX_LOG_LINE_BYTES)
            end_log_line(dialogue);
    }
}

char *cv_dialogue_error_tail(const CvDialogue *dialogue)
{
    g_autoptr(GRegex) colour = g_regex_new("\\e\\[[0-9;]*m", 0, 0, NULL);
    g_autofree char *plain =
        g_regex_replace_literal(colour, dialogue->error_tail->str, -1, 0, "", 0, NULL);

    return cv_text_one_line(plain, G_MAXINT);
}

uint64_t cv_dialogue_allowed_silence_ms(const CvDialogue *dialogue)
{
    uint64_t pause_ms = dialogue->retry_delay_ms;
    const char *id = NULL;
    const json_t *pause = NULL;

    json_object_foreach (dialogue->pauses, id, pause) {
        pause_ms = MAX(pause_ms, (uint64_t)json_integer_value(pause));
    }
    return dialogue->idle_timeout_ms + MIN(pause_ms, CALL_SILENCE_MS);
}

void cv_dialogue_end(CvDialogue *dialogue)
{
    end_log_line(dialogue);
    if (!dialogue->line.is_too_long)
        end_line(dialogue);
    if (!dialogue->has_verdict && dialogue->driver->conclude)
        dialogue->driver->conclude(dialogue->state, dialogue);
    cv_reply_flush(&dialogue->message);
}

CvNews *cv_dialogue_take_news(CvDialogue *dialogue)
{
    return g_queue_pop_head(&dialogue->news);
}

GString *cv_dialogue_take_input(CvDialogue *dialogue, bool *is_last)
{
    GString *input = dialogue->input;

    dialogue->input = g_string_new(NULL);
    *is_last = dialogue->is_input_closed;
    return input;
}

void cv_dialogue_answer(CvDialogue *dialogue, const CvNews *question, const char *refusal)
{
    dialogue->driver->answer(dialogue->state, question->question, refusal, dialogue);
}

bool cv_dialogue_interrupt(CvDialogue *dialogue)
{
    return !dialogue->is_input_closed && dialogue->driver->interrupt &&
           dialogue->driver->interrupt(dialogue->state, dialogue);
}

bool cv_dialogue_steer(CvDialogue *dialogue, const char *message)
{
    return !dialogue->is_input_closed && dialogue->driver->steer &&
           dialogue->driver->steer(dialogue->state, message, dialogue);
}

const char *cv_dialogue_stray_line(const CvDialogue *dialogue)
{
    return dialogue->stray_line;
}

void cv_dialogue_free(CvDialogue *dialogue)
{
    dialogue->driver->close(dialogue->state);
    g_queue_clear_full(&dialogue->news, (GDestroyNotify)cv_news_free);
    cv_reply_clear(&dialogue->message);
    cv_line_buffer_clear(&dialogue->line);
    g_string_free(dialogue->log_line, TRUE);
    g_string_free(dialogue->error_tail, TRUE);
    g_string_free(dialogue->input, TRUE);
    json_decref(dialogue->pauses);
    g_ptr_array_unref(dialogue->readable);
    g_free(dialogue->stray_line);
    g_free(dialogue);
}

void cv_dialogue_send(CvDialogue *dialogue, json_t *line)
{
    g_autofree char *text = cv_json_dump(line);

    if (!dialogue->is_input_closed)
        g_string_append_printf(dialogue->input, "%s\n", text);
    json_decref(line);
}

void cv_dialogue_note_heard(CvDialogue *dialogue)
{
    dialogue->heard++;
    dialogue->is_saved = false;
}

void cv_dialogue_note_reply(CvDialogue *dialogue, const char *session)
{
    for (; dialogue->heard > 0; dialogue->heard--)
        add_news(dialogue, (CvNews){.type = CV_NEWS_HEARD});
    /* The ID goes back on a command line, where it must not pass for a flag. */
    if (dialogue->is_saved || !session || !g_ascii_isalnum(session[0]))
        return;
    dialogue->is_saved = true;
    add_news(dialogue, (CvNews){CV_NEWS_SAVED, .id = g_strdup(session)});
}

void cv_dialogue_add_text(CvDialogue *dialogue, CvChannel channel, const json_t *piece)
{
    cv_reply_add_text(&dialogue->message, channel, piece);
}

static void start_next_message(CvDialogue *dialogue)
{
    cv_reply_clear(&dialogue->message);
    cv_reply_init(&dialogue->message, dialogue->secrets, on_delta, dialogue);
}

void cv_dialogue_end_message(CvDialogue *dialogue, const json_t *whole)
{
    CvReply *message = &dialogue->message;

    cv_reply_flush(message);
    if (message->text->len == 0 && !message->think_tags.has_reasoned)
        cv_reply_add_text(message, CV_CHANNEL_TEXT, whole);
    cv_reply_flush(message);
    if (message->text->len > 0)
        add_news(dialogue, (CvNews){CV_NEWS_MESSAGE, .text = g_strdup(message->text->str)});
    start_next_message(dialogue);
}

void cv_dialogue_note_blank_reply(CvDialogue *dialogue)
{
    add_news(dialogue, (CvNews){CV_NEWS_MESSAGE, .text = g_strdup("")});
}

static void add_call_news(CvDialogue *dialogue, CvNewsType type, const char *id, json_t *calls,
                          json_t *question)
{
    json_object_set_new(dialogue->pauses, id ? id : "", json_integer(CALL_SILENCE_MS));
    cv_reply_report(&dialogue->message);
    add_news(dialogue, (CvNews){type, g_strdup(id ? id : ""), .calls = calls,
                                .question = json_incref(question)});
}

void cv_dialogue_start_call(CvDialogue *dialogue, const char *id, json_t *calls)
{
    add_call_news(dialogue, CV_NEWS_CALL, id, calls, NULL);
}

void cv_dialogue_ask(CvDialogue *dialogue, const char *id, json_t *calls, json_t *question)
{
    add_call_news(dialogue, CV_NEWS_QUESTION, id, calls, question);
}

void cv_dialogue_note_denial(CvDialogue *dialogue, const char *id, json_t *calls)
{
    add_call_news(dialogue, CV_NEWS_DENIAL, id, calls, NULL);
}

static void append_string(GString *out, const json_t *value)
{
    if (json_is_string(value))
        g_string_append_len(out, json_string_value(value), (gssize)json_string_length(value));
}

void cv_dialogue_end_call(CvDialogue *dialogue, const char *id, const json_t *output, bool is_error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(CvClip) clip = cv_clip_new(CV_MAX_RESULT_BYTES, dialogue->secrets);

    json_object_del(dialogue->pauses, id ? id : "");
    append_string(text, output);
    for (size_t i = 0; i < json_array_size(output); i++)
        append_string(text, json_object_get(json_array_get(output, i), "text"));
    cv_clip_append(clip, text->str, text->len);
    add_news(dialogue, (CvNews){CV_NEWS_RESULT, g_strdup(id ? id : ""), cv_clip_text(clip),
                                .is_error = is_error});
}

void cv_dialogue_meter(CvDialogue *dialogue, CvMeter meter)
{
    meter.model = g_intern_string(meter.model);
    add_news(dialogue, (CvNews){CV_NEWS_USAGE, .meter = meter});
}

/* Left to themselves, some CLIs retry for minutes and others for ever. */
void cv_dialogue_note_retry(CvDialogue *dialogue, const char *reason, int64_t delay_ms,
                            CvSetback cause)
{
    g_autofree char *line = one_safe_line(dialogue, reason ? reason : "a request failed");

    if (cause == CV_SETBACK_RATE_LIMIT)
        dialogue->rate_limits++;
    else
        dialogue->faults++;
    if (dialogue->faults >= MAX_FAULTS || dialogue->rate_limits >= MAX_RATE_LIMITS) {
        g_autofree char *final = g_strdup_printf("%s (gave up after %d tries)", line,
                                                 dialogue->faults + dialogue->rate_limits);

        cv_dialogue_fail(dialogue, final);
        return;
    }
    cv_reply_flush(&dialogue->message);
    start_next_message(dialogue);
    add_news(dialogue, (CvNews){CV_NEWS_RETRY, .text = g_steal_pointer(&line),
                                .delay_ms = (uint64_t)MAX(delay_ms, 0)});
}

void cv_dialogue_note_readable(CvDialogue *dialogue, const char *path)
{
    if (path)
        g_ptr_array_add(dialogue->readable, g_strdup(path));
}

const GPtrArray *cv_dialogue_readable(const CvDialogue *dialogue)
{
    return dialogue->readable;
}

void cv_dialogue_stop_awaiting(CvDialogue *dialogue, const char *id, uint64_t pause_ms)
{
    json_integer_set(json_object_get(dialogue->pauses, id ? id : ""), (json_int_t)pause_ms);
}

void cv_dialogue_note_request(CvDialogue *dialogue)
{
    add_news(dialogue, (CvNews){.type = CV_NEWS_REQUEST});
}

void cv_dialogue_remark(CvDialogue *dialogue, const char *remark)
{
    add_news(dialogue, (CvNews){CV_NEWS_REMARK, .text = g_strdup(remark)});
}

static void give_verdict(CvDialogue *dialogue, char *failure)
{
    add_news(dialogue, (CvNews){CV_NEWS_VERDICT, .text = failure, .is_error = failure != NULL});
    dialogue->has_verdict = true;
    dialogue->is_input_closed = true;
}

void cv_dialogue_complete(CvDialogue *dialogue)
{
    cv_dialogue_end_message(dialogue, NULL);
    give_verdict(dialogue, NULL);
}

void cv_dialogue_fail(CvDialogue *dialogue, const char *reason)
{
    cv_reply_flush(&dialogue->message);
    give_verdict(dialogue, one_safe_line(dialogue, cv_text_is_blank(reason) ? "it reported an error"
                                                                            : reason));
}
