/* What goes over a control socket: one object per line. It carries only what the store lacks, since
 * a client reads the records from there.
 *
 * To the session:
 *   {"watch": true, "attends": bool}   send updates from now on; `attends` if a user can be asked
 *   {"command": NAME, "id": N, "task": ID, "text": TEXT, "question": N}
 * To a client:
 *   {"inherited": N}                   the records up to N are of earlier processes
 *   {"stored": N}                      the records up to N can be read
 *   {"delta": TEXT, "is_reasoning": bool, "offset": N, "task": ID, "agent": NAME}
 *   {"reply": N, "text": TEXT, "error": TEXT}   to the command with that id; 0 for a bad line
 *   {"failure": TEXT}                  to an attending client: why the session ends unrecorded */
#pragma once

#include "core/command.h"
#include "core/event.h"

/* Both return an owned object. An `id` of 0 asks for no reply. */
json_t *cv_control_encode_command(const CvCommand *command, int64_t id);
json_t *cv_control_encode_delta(const CvEvent *delta);

/* The results borrow from `message`; not even a task ID is interned. The second function returns
 * false if the message is not a delta. */
bool cv_control_decode_command(const json_t *message, CvCommand *command, GError **error);
bool cv_control_decode_delta(const json_t *message, CvEvent *delta);
