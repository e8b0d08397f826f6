/* Messages, usage and results as they are stored: see docs/sessions.md.
 *
 * Every encoder returns an owned value, and leaves out what is zero or empty. Every decoder accepts
 * any value, and returns an owned result. */
#pragma once

#include "core/message.h"
#include "core/result.h"

/* Leaves out the message's text. */
json_t *cv_message_encode(const CvMessage *message);
CvMessage *cv_message_decode(const json_t *fields, const char *text);

json_t *cv_tool_call_encode(const CvToolCall *call);

/* Includes the messages' texts. */
json_t *cv_history_encode(const GPtrArray *history);
GPtrArray *cv_history_decode(const json_t *messages);

json_t *cv_usage_encode(const CvUsage *usage);
CvUsage cv_usage_decode(const json_t *fields);

json_t *cv_context_encode(CvContext context);
CvContext cv_context_decode(const json_t *pair);

json_t *cv_denial_encode(const CvDenial *denial);
CvDenial *cv_denial_decode(const json_t *fields);

/* Both functions return NULL for NULL. */
json_t *cv_error_encode(const GError *error);
GError *cv_error_decode(const json_t *fields);

/* Returns CV_STATUS_QUEUED for NULL or an unknown name. */
CvStatus cv_status_decode(const char *name);

/* Leaves out the result's output. */
json_t *cv_result_encode(const CvResult *result);
CvResult *cv_result_decode(const json_t *fields, const char *output);

/* Returns the borrowed text of a member, or "". */
const char *cv_member_text(const json_t *fields, const char *key);
