/* One entry of a conversation, in no provider's format.
 *
 * A message is reference-counted, not atomically, and does not change once it is shared. Its
 * strings are owned and valid UTF-8. None holds an API key, except a call's `unmasked`. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "core/image.h"

typedef enum {
    CV_ROLE_USER,
    CV_ROLE_NOTICE, /* covey's report of finished tasks; a model sees it in the user's role */
    CV_ROLE_ASSISTANT,
    CV_ROLE_TOOL,
} CvRole;

typedef struct {
    char *id;
    char *name;
    char *arguments; /* as the model wrote them, so not always JSON */
    /* `arguments` without masks, or NULL if they have none. Use it only to run the call. The model
     * never saw a real secret, so what it wrote is a dummy, as for a test. */
    char *unmasked;
    bool is_sound; /* `arguments` is known to be a JSON object that needs no repair */
} CvToolCall;

typedef struct {
    CvRole role;
    char *text;       /* never NULL */
    bool is_implicit; /* of a user's message: covey wrote it, to keep the conversation going */

    /* An assistant's message. In a history, one tool message per call follows it, in order. */
    CvToolCall *calls;
    size_t call_count;
    char *provider_state; /* JSON that its API wants back unchanged, or NULL */

    /* A tool's message. */
    char *call_id;
    bool is_error;

    GArray *images; /* of a tool's or a user's message: from cv_images_new, or NULL */
} CvMessage;

/* Returns an owned message, for the caller to fill in. Takes `text`. */
CvMessage *cv_message_new(CvRole role, char *text);

/* Returns an owned copy of `message`, which has no calls, with another text and without its images.
 * Takes `text`. */
CvMessage *cv_message_with_text(const CvMessage *message, char *text);

CvMessage *cv_message_ref(CvMessage *message);
void cv_message_unref(CvMessage *message);

/* The size of its text and calls. */
size_t cv_message_bytes(const CvMessage *message);

/* Returns an owned, empty array that owns a reference to each message put in it. */
GPtrArray *cv_history_new(void);

/* Returns an owned line that shows a person what the call is about, such as "shell make test". */
char *cv_tool_call_summary(const char *name, const char *arguments, size_t max_characters);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvMessage, cv_message_unref)
