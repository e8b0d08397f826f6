/* The HTTP requests that find out a local server's real context window, and whether its model can
 * use tools. Does no I/O. */
#pragma once

#include "model/model.h"

typedef struct CvWindowQuery CvWindowQuery;

typedef struct {
    char *url;    /* owned */
    char *body;   /* owned; NULL for a GET */
    bool is_slow; /* it loads the model */
} CvProbeRequest;

typedef struct {
    int64_t context_tokens; /* 0 if unknown */
    int64_t cut_at_tokens;  /* the server silently cuts a prompt to this size; 0 if unknown */
    bool drops_tools;       /* the server accepts tools, but never shows them to the model */
    char *warning;          /* owned, or NULL */
} CvFindings;

/* Whether the model's server must be asked for its window. */
bool cv_window_query_is_needed(const CvModel *model);

/* Whether the server must be asked about tool support before a request that has tools. */
bool cv_window_query_may_be_llama_cpp(const CvModel *model);

/* Returns an owned query. `model` must outlive it. */
CvWindowQuery *cv_window_query_new(const CvModel *model, bool is_only_about_tools);

/* Fills in the next request, whose strings the caller then owns. Returns false if none is left. */
bool cv_window_query_next(CvWindowQuery *query, CvProbeRequest *request);

/* Records the response to the last request. `status` is 0 if none came. */
void cv_window_query_answer(CvWindowQuery *query, int status, const char *body, size_t length);

/* Whether the server has said that it has no such model, so that there is nothing to learn yet. */
bool cv_window_query_lacks_model(const CvWindowQuery *query);

/* Call this once no request is left. The window is the smaller of the server's and the file's. */
CvFindings cv_window_query_conclude(const CvWindowQuery *query);

/* Accepts NULL. */
void cv_window_query_free(CvWindowQuery *query);
