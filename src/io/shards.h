/* libcurl's multi handles on the loop. There are many, each with a few transfers and their
 * connections, because the work of a handle grows with the square of its transfers. */
#pragma once

#include <curl/curl.h>

#include "base/loop.h"

typedef struct CvShards CvShards;
typedef struct CvShard CvShard;

typedef struct {
    CvCallback after_io; /* libcurl has returned from reading and writing */
    void (*on_done)(CURL *easy, CURLcode result);
} CvShardsHandler;

/* Returns the owned shards. `user` is for `after_io`. */
CvShards *cv_shards_new(uv_loop_t *loop, CvShardsHandler handler, void *user);

/* Takes a place in a shard, and returns the shard, borrowed until cv_shard_leave. Only transfers of
 * one `kind` share a shard, and so its connections. */
CvShard *cv_shards_enter(CvShards *shards, int kind);

/* Borrowed from the shard. The holder of a place adds its transfer to it, and removes it. */
CURLM *cv_shard_multi(const CvShard *shard);

/* Gives up a place. A shard that stays empty for some seconds closes its connections. */
void cv_shard_leave(CvShard *shard);

/* Returns how many transfers can run and still leave descriptors for files and child processes. */
size_t cv_shards_capacity(void);

/* Every place must have been given up first. */
void cv_shards_free(CvShards *shards);
