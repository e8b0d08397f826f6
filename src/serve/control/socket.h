/* The socket in a live session's folder. The functions that open one return an owned, non-blocking
 * descriptor, or -1. */
#pragma once

#include <glib.h>

/* Only the process that holds the session may call this. It replaces any stale socket. */
int cv_control_socket_listen(const char *session_id, GError **error);

/* Refuses a process of another user. Sets errno. */
int cv_control_socket_accept(int listener);

/* Sets errno. */
int cv_control_socket_connect(const char *session_id);

void cv_control_socket_remove(const char *session_id);
