/* opencode's gate (harness/gate.h), which is a plugin. */
#pragma once

/* The gate writes each question as an event of the type "covey", and reads the answers from
 * descriptor 3. A question is {"id": N, "text": JSON}, and an answer is {"id": N, "value": ...}. */
extern const char cv_opencode_gate[];
