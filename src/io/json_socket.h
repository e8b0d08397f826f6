/* A connected Unix socket that carries JSON values, one to a line. Nothing here blocks. */
#pragma once

#include "base/json.h"
#include "base/loop.h"

typedef struct CvJsonSocket CvJsonSocket;

/* These run on the loop, and any of them may free the socket. */
typedef struct {
    /* Gets either a borrowed value, or the reason why a line is not JSON. */
    void (*on_message)(const json_t *message, const GError *error, void *user);
    CvCallback on_drained; /* optional: all that was sent has been written */
    CvCallback on_closed;  /* the other end has closed; nothing follows */
} CvJsonSocketHandler;

/* Returns an owned socket, which takes `descriptor`. */
CvJsonSocket *cv_json_socket_new(uv_loop_t *loop, int descriptor, CvJsonSocketHandler handler,
                                 void *user);

/* Takes `message` and always queues it. Senders bound the queue with cv_json_socket_is_full. */
void cv_json_socket_send(CvJsonSocket *connection, json_t *message);

/* Whether more than 1 MiB waits to be written. */
bool cv_json_socket_is_full(const CvJsonSocket *connection);

/* Drops what the socket has no room for. Accepts NULL. */
void cv_json_socket_free(CvJsonSocket *connection);
