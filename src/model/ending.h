/* What a provider's word for the end of a reply means. Gateways pass on the words of the API behind
 * them, so one table serves every API. */
#pragma once

#include "model/reply.h"

/* Sets the reply's stop, and fails it if another try or a compaction may do better. A `reason` that
 * is not known means `otherwise`, and NULL or "" means nothing. Of several, the worst stands. */
void cv_ending_apply(CvReply *reply, const char *reason, CvStop otherwise);

/* Fails a reply that is said to end in calls but has none, as its text is only a remark. */
void cv_ending_check_calls(CvReply *reply);
