/* The work queue: one JetStream stream, with a subject and a consumer for each lane.
 *
 * This speaks JetStream's own API of subjects, as libnats's wrappers for it block. */
#pragma once

#include "remote/bus.h"

enum {
    /* How long the server keeps a ticket that nobody takes. */
    CV_QUEUE_KEEP_MS = 60 * 60 * 1000,
    /* How long the server holds a pull that finds nothing. */
    CV_QUEUE_PULL_MS = 5000,
};

/* Connects like cv_bus_connect, and then creates the stream if it is missing. */
CvBus *cv_queue_connect(const CvQueueAddress *address, const char *broadcast, GError **error);

/* Makes the stream if it is missing, as on a server that came back empty. */
void cv_queue_declare(CvBus *bus);

/* Creates a lane's consumer if it is missing. The server's reply comes under `topic`. */
void cv_queue_declare_lane(CvBus *bus, const char *lane, const char *topic);

/* Takes `ticket`. The server's receipt comes under `topic`. */
void cv_queue_put(CvBus *bus, const char *lane, const char *topic, json_t *ticket);

/* Returns the owned reason why the request that `reply` answers failed, or NULL. */
char *cv_queue_find_refusal(const CvPacket *reply);

/* Asks for one ticket. If there is none in time, a packet with a status comes under `topic`. */
void cv_queue_pull(CvBus *bus, const char *lane, const char *topic);

/* The borrowed lane of a packet that is a ticket from the queue, or NULL. */
const char *cv_queue_lane_of(const CvPacket *packet);

/* These remove a ticket, or give it back at once. If neither is called, it is redelivered later.
 * `handle` is the `reply` of the ticket's packet, and may be NULL. */
void cv_queue_remove(CvBus *bus, const char *handle);
void cv_queue_give_back(CvBus *bus, const char *handle);
