/* Whether Claude Code runs on the user's subscription or on ANTHROPIC_API_KEY. */
#pragma once

#include "harness/launch.h"

/* Without a terminal Claude Code bills a key whenever it has one, though the key may be there only
 * for covey's own models. So if the user has a subscription login, this takes the key out of
 * `launch`, or notes why the key must stay. `folder` holds the user's settings. Blocks. */
void cv_claude_choose_billing(CvLaunch *launch, const char *folder);
