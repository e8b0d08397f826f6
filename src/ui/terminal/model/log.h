/* What is kept of one conversation for showing it: its latest entries, up to a number of bytes.
 *
 * No entry is long, so that laying one out is quick: a long reply is split between its blocks, and
 * other long text is clipped. The text is as it came, and may hold anything. */
#pragma once

#include "base/json.h"
#include "core/message.h"
#include "ui/terminal/text/line.h"

typedef enum {
    CV_ENTRY_USER,
    CV_ENTRY_REPLY,
    CV_ENTRY_THOUGHT,
    CV_ENTRY_CALL,
    CV_ENTRY_NOTE,
} CvEntryKind;

typedef struct {
    CvEntryKind kind;
    GString *text;        /* a call's subject; empty if a reply was discarded */
    CvInk ink;            /* of a note */
    bool is_joined;       /* it was split from the entry before in the middle of a block */
    bool is_toggled;      /* the user has flipped it between expanded and collapsed */
    unsigned revision;    /* it goes up with each change of the content */
    size_t counted_bytes; /* its part of the log's `bytes` */
    struct {
        char *id;
        char *tool;
        char *details; /* from cv_call_text_brief_details */
        char *result;  /* NULL while it runs */
        bool is_error;
    } call;
} CvEntry;

/* Entries are numbered from 0, and keep their numbers when earlier ones are dropped. */
typedef struct {
    GPtrArray *entries;
    size_t first; /* the number of the oldest that is still held */
    size_t bytes;
    size_t max_bytes;
    size_t message_start; /* the first entry that the unfinished message can have */
    size_t open_entry;    /* the entry for its next piece; SIZE_MAX for a new entry */
    size_t running_calls;
} CvLog;

void cv_log_init(CvLog *log, size_t max_bytes);
void cv_log_clear(CvLog *log);

/* The number that the next entry will have. */
size_t cv_log_end(const CvLog *log);

/* Returns the entry, borrowed until the log changes, or NULL if it is missing or was dropped. */
CvEntry *cv_log_entry(const CvLog *log, size_t number);

/* Each adds a whole entry, with a copy of its text. */
void cv_log_add(CvLog *log, CvEntryKind kind, CvInk ink, const char *text);
void cv_log_note(CvLog *log, CvInk ink, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Adds to the reply or the thought of the unfinished message. */
void cv_log_stream(CvLog *log, CvEntryKind kind, const char *text, size_t length);
void cv_log_end_message(CvLog *log);

/* Ends the unfinished message and empties its entries, as the request for it has failed. */
void cv_log_void_message(CvLog *log);

/* If `subject` is NULL, the subject is derived from the arguments. */
void cv_log_start_call(CvLog *log, const CvToolCall *call, const json_t *arguments,
                       const char *subject);

/* Does nothing if no call with this ID is running. */
void cv_log_end_call(CvLog *log, const char *id, const CvMessage *result);

/* Ends every call that still runs, as an error. */
void cv_log_abandon_calls(CvLog *log);

/* Replaces the subject of each running call of `tool`. */
void cv_log_retitle_calls(CvLog *log, const char *tool, const char *subject);
