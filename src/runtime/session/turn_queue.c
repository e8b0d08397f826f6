#include "runtime/session/turn_queue.h"

#include "core/command.h"
#include "core/value_codec.h"
#include "runtime/task/progress.h"

static const char *const names[] = {
    [CV_COMMAND_MESSAGE] = "message",
    [CV_COMMAND_SWITCH] = "switch",
    [CV_COMMAND_COMPACT] = "compact",
};

static void restore_turn(CvTurnQueue *queue, const json_t *turn)
{
    for (size_t type = 0; type < G_N_ELEMENTS(names); type++) {
        CvCommand command = {.type = (CvCommandType)type, .text = cv_member_text(turn, "text")};

        if (cv_json_text_is(turn, "command", names[type]))
            g_queue_push_tail(&queue->commands, cv_command_copy(command));
    }
}

void cv_turn_queue_restore(CvTurnQueue *queue, const json_t *details)
{
    json_t *turns = json_object_get(details, "turns");

    for (size_t i = 0; i < json_array_size(turns); i++)
        restore_turn(queue, json_array_get(turns, i));
    queue->recorded = json_incref(turns);
}

static json_t *encode(const CvTurnQueue *queue, const CvTask *root)
{
    json_t *turns = json_array();

    for (const GList *link = queue->commands.head; link; link = link->next) {
        const CvCommand *command = link->data;
        g_autofree char *text = cv_task_scrub(root, command->text ? command->text : "");

        json_array_append_new(turns, json_pack("{ss so}", "command", names[command->type], "text",
                                               cv_json_text(text)));
    }
    return turns;
}

void cv_turn_queue_record(CvTurnQueue *queue, CvTask *root)
{
    if (queue->commands.length == 0 && json_array_size(queue->recorded) == 0)
        return;

    g_autoptr(json_t) turns = encode(queue, root);

    if (json_equal(turns, queue->recorded))
        return;
    json_decref(queue->recorded);
    queue->recorded = json_deep_copy(turns);
    cv_task_note_details(root, CV_EVENT_QUEUE, json_pack("{sO}", "turns", turns));
}

void cv_turn_queue_clear(CvTurnQueue *queue)
{
    g_queue_clear_full(&queue->commands, cv_command_free);
    json_decref(queue->recorded);
}
