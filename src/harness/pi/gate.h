/* pi's gate (harness/gate.h), which is an extension. */
#pragma once

/* The gate asks through an input dialog titled "covey". The question and the answer are JSON. */
extern const char cv_pi_gate[];
