/* Reading and writing a libuv stream whose owner may close it at any time. */
#pragma once

#include "base/loop.h"

/* The allocator for uv_read_start. Its buffer is shared, and good only for one read callback. */
void cv_stream_allocate(uv_handle_t *handle, size_t suggested_size, uv_buf_t *buffer);

/* Queues a copy of `bytes`. A failure is left for the reading side to notice. */
void cv_stream_write(uv_stream_t *stream, const char *bytes, size_t length);

/* Ends the output once the queue is written. */
void cv_stream_end(uv_stream_t *stream);

/* Whether more than 1 MiB waits to be written. */
bool cv_stream_is_full(const uv_stream_t *stream);
