#include "model/scripted_request.h"

#include <string.h>

#include "base/duration.h"
#include "base/text.h"

enum {
    BYTES_PER_TOKEN = 4,
    MAX_PIECES = 40,
};

typedef struct {
    CvOp op; /* first, so the handle converts back */
    json_t *step;
    const char *unsaid; /* inside `step` */
    size_t pieces_left;
    uint64_t pause_ms;
    CvTimer *timer;
    CvReply reply;
    const CvRequestHandler *handler;
    void *user;
} Playback;

static int64_t tokens_in(size_t bytes)
{
    return (int64_t)((bytes + BYTES_PER_TOKEN - 1) / BYTES_PER_TOKEN);
}

static void add_calls(CvReply *reply, const json_t *calls)
{
    for (size_t i = 0; i < json_array_size(calls); i++) {
        const char *name = NULL;
        json_t *arguments = NULL;

        json_object_foreach (json_array_get(calls, i), name, arguments) {
            CvPartialCall *call = cv_reply_add_call(reply);

            call->name = g_strdup(name);
            cv_partial_call_add_arguments(call, arguments);
        }
    }
}

static void complete_reply(Playback *playback)
{
    CvReply *reply = &playback->reply;
    const char *failure = cv_json_get_text(playback->step, "fail");

    cv_reply_flush(reply);
    if (failure)
        cv_failure_set(&reply->failure, CV_FAILURE_FINAL, "%s", failure);
    if (reply->failure.kind != CV_FAILURE_NONE)
        return;
    add_calls(reply, json_object_get(playback->step, "call"));
    cv_reply_set_stop(reply, CV_STOP_END, "stop");

    g_autoptr(CvMessage) message = cv_reply_to_message(reply);

    reply->usage.output_tokens = tokens_in(cv_message_bytes(message));
}

static void finish(Playback *playback)
{
    complete_reply(playback);
    playback->handler->done(&playback->reply, playback->user);
    cv_reply_clear(&playback->reply);
    cv_timer_free(playback->timer);
    json_decref(playback->step);
    g_free(playback);
}

static void say_piece(Playback *playback)
{
    size_t left = strlen(playback->unsaid);
    size_t share = (left + playback->pieces_left - 1) / playback->pieces_left;
    size_t length = cv_text_fit(playback->unsaid, left, share);
    g_autoptr(json_t) piece = json_stringn(playback->unsaid, length);

    playback->unsaid += length;
    playback->pieces_left--;
    cv_reply_add_text(&playback->reply, CV_CHANNEL_TEXT, piece);
    cv_reply_report(&playback->reply);
}

static void advance(void *user)
{
    Playback *playback = user;

    if (playback->pieces_left > 0)
        say_piece(playback);
    if (playback->pieces_left > 0)
        cv_timer_start(playback->timer, playback->pause_ms);
    else
        finish(playback);
}

static void cancel(CvOp *op)
{
    Playback *playback = (Playback *)op;

    cv_failure_set(&playback->reply.failure, CV_FAILURE_FINAL, "stopped");
    playback->pieces_left = 0;
    cv_timer_start(playback->timer, 0);
}

static void plan_pace(Playback *playback)
{
    const char *text = cv_json_get_text(playback->step, "say");
    const char *duration = cv_json_get_text(playback->step, "takes");
    uint64_t total_ms = 0;

    if (duration)
        cv_duration_parse(duration, &total_ms, NULL);
    playback->unsaid = text ? text : "";
    playback->pieces_left = total_ms > 0 ? MAX_PIECES : 1;
    playback->pause_ms = total_ms / playback->pieces_left;
}

CvOp *cv_scripted_request_start(const CvModelClient *client, const CvScript *script,
                                const CvPrompt *prompt, const CvRequestHandler *handler, void *user)
{
    Playback *playback = g_new(Playback, 1);
    g_autoptr(GError) error = NULL;

    *playback = (Playback){.op.cancel = cancel,
                           .step = cv_script_answer(script, prompt, &error),
                           .timer = cv_timer_new(client->loop, advance, playback),
                           .handler = handler,
                           .user = user};
    cv_reply_init(&playback->reply, client->secrets, handler->on_delta, user);
    playback->reply.usage.input_tokens = tokens_in(cv_prompt_bytes(prompt));
    if (error)
        cv_failure_set(&playback->reply.failure, CV_FAILURE_FINAL, "%s", error->message);
    plan_pace(playback);
    cv_timer_start(playback->timer, playback->pause_ms);
    return &playback->op;
}
