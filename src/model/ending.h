/* Interprets the stop reason that a provider gives for a reply. Gateways pass on the stop reasons
 * of the API behind them, so one table serves every API. */
#pragma once

#include "model/reply.h"

/* Sets the reply's stop, and fails the reply if a retry or a compaction may do better. An unknown
 * `reason` means `otherwise`, and NULL or "" is ignored. Of several reasons, the worst is kept. */
void cv_ending_apply(CvReply *reply, const char *reason, CvStop otherwise);

/* Fails a reply whose stop reason promises tool calls but that has none: its text is no answer. */
void cv_ending_check_calls(CvReply *reply);
