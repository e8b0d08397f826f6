/* A connected Unix socket that carries JSON values, one to a line. Nothing here blocks. */
#pragma once

#include "base/json.h"
#include "base/loop.h"

typedef struct CvJsonSocket CvJsonSocket;

/* These run on the loop, and any of them may free the link. */
typedef struct {
    /* Either a borrowed value, or why a line is none. */
    void (*on_message)(const json_t *message, const GError *error, void *user);
    CvCallback on_drained; /* optional: all that was sent has been written */
    CvCallback on_closed;  /* by the other end; nothing follows */
} CvJsonSocketHandler;

/* Returns an owned link, which takes `descriptor`. */
CvJsonSocket *cv_json_socket_new(uv_loop_t *loop, int descriptor, CvJsonSocketHandler handler,
                                 void *user);

/* Takes `message`. It always fits: senders bound the queue by cv_json_socket_is_full. */
void cv_json_socket_send(CvJsonSocket *link, json_t *message);

/* Whether more than 1 MiB waits. */
bool cv_json_socket_is_full(const CvJsonSocket *link);

/* Drops what the socket has no room for. Accepts NULL. */
void cv_json_socket_free(CvJsonSocket *link);
