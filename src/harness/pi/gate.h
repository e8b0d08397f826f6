/* pi's gate (harness/gate.h), which is an extension. */
#pragma once

/* It asks through an input dialog with the title "covey". The question and the answer are JSON. */
extern const char cv_pi_gate[];
