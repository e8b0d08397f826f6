/* All the text that a task has written, message by message, as it arrives. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    CV_TRANSCRIPT_MAX_BYTES = 10 * 1024 * 1024
};

/* Starts zeroed. */
typedef struct {
    GString *text;      /* NULL until there is some */
    size_t settled;     /* the length of the whole messages */
    size_t open_length; /* of the message being written */
} CvTranscript;

/* Returns false if the limit is reached; what fitted is kept. */
bool cv_transcript_append(CvTranscript *transcript, const char *text, size_t length);

/* Marks the message being written as complete. A blank message is dropped. */
void cv_transcript_settle(CvTranscript *transcript);

/* The message being written will be started again. It stays readable until then. */
void cv_transcript_abandon(CvTranscript *transcript);

/* Borrowed until the next change. */
const char *cv_transcript_all(const CvTranscript *transcript);

void cv_transcript_clear(CvTranscript *transcript);
