/* How particular servers and models depart from the API that they speak. Does no I/O. Some are
 * known by name before the first request. The rest are learnt from the message of a refusal, since
 * a gateway or a deployment may call a model anything. */
#pragma once

#include <glib.h>

typedef enum {
    /* The server cuts replies short unless it is sent a cap. */
    CV_QUIRK_WANTS_OUTPUT_CAP = 1 << 0,
    /* The server refused the cap that covey chose. */
    CV_QUIRK_SMALLER_OUTPUT_CAP = 1 << 1,
    CV_QUIRK_MAX_COMPLETION_TOKENS = 1 << 2,

    /* The server refuses an output schema: always, or only with tools (or it never calls them). */
    CV_QUIRK_NO_SCHEMA = 1 << 3,
    CV_QUIRK_NO_SCHEMA_WITH_TOOLS = 1 << 4,

    /* A user message may only follow an assistant message that has text and no calls. */
    CV_QUIRK_ALTERNATING_ROLES = 1 << 5,
    CV_QUIRK_NINE_CHARACTER_IDS = 1 << 6,
    CV_QUIRK_REQUIRES_REASONING_CONTENT = 1 << 7,
    CV_QUIRK_NO_PAST_REASONING = 1 << 8,

    CV_QUIRK_NO_SAMPLING = 1 << 9,
    CV_QUIRK_NO_TOP_P_WITH_TEMPERATURE = 1 << 10,
    CV_QUIRK_ONLY_OPENAI_SAMPLING = 1 << 11,
    CV_QUIRK_RANDOM_SEED = 1 << 12,
    CV_QUIRK_NO_STREAM_OPTIONS = 1 << 13,
    /* The server turns thinking off through the request member `thinking`. */
    CV_QUIRK_THINKING_SWITCH = 1 << 14,

    /* Over Chat Completions, it takes tools only if it is told not to reason. */
    CV_QUIRK_NO_REASONING_WITH_TOOLS = 1 << 15,
    CV_QUIRK_NO_RESPONSES_API = 1 << 16,
} CvQuirk;

/* A set of CvQuirk. */
typedef unsigned CvQuirks;

/* `provider` is a name in the table of providers, or "custom" for any other server. */
CvQuirks cv_quirks_known(const char *provider, const char *id);

/* Returns the quirks that a server's error message reveals. */
CvQuirks cv_quirks_shown_by(const char *message);
