/* One process's connection to a NATS server, bridged to the loop.
 *
 * libnats blocks and has threads of its own, so all that it sends and receives passes through two
 * queues. Delivery is at most once: what is sent while the server is unreachable is dropped.
 *
 * Use a bus only from the loop's thread, and only one at a time: freeing it shuts libnats down. */
#pragma once

#include "base/json.h"
#include "base/loop.h"
#include "remote/address.h"

typedef struct CvBus CvBus;

typedef struct {
    const char *subject;
    const char *topic; /* what follows "MAILBOX." in `subject`; "" for any other subject */
    const char *reply; /* the subject to answer on, or NULL */
    int status;        /* of a message from the server itself, or 0 */
    const char *bytes;
    size_t length;
} CvPacket;

/* These run on the loop. All arguments are borrowed for the call. */
typedef struct {
    void (*on_packet)(const CvPacket *packet, void *user);

    /* Runs when the connection to the server is lost or restored. */
    void (*on_connection)(bool is_up, void *user);

    /* With `is_final`, the bus has given up. */
    void (*on_problem)(const char *text, bool is_final, void *user);
} CvBusHandler;

/* Returns an owned bus that reconnects for ever, or NULL if the first connection fails. It receives
 * what is sent to its mailbox, and to `broadcast` unless that is NULL. Blocks. */
CvBus *cv_bus_connect(const CvQueueAddress *address, const char *broadcast, GError **error);

/* Both are borrowed as long as the bus. A mailbox is a subject, new for each bus. */
const char *cv_bus_url(const CvBus *bus);
const char *cv_bus_mailbox(const CvBus *bus);

/* Whether outside text has the form of a mailbox. Accepts NULL. */
bool cv_bus_is_mailbox(const char *text);

/* The most bytes that the server takes in one message. */
size_t cv_bus_max_bytes(const CvBus *bus);

/* Returns the owned JSON reply to a request, or NULL if nobody gives one. Blocks. */
json_t *cv_bus_request(CvBus *bus, const char *subject, const json_t *body);

/* Hands over what has arrived, and what arrives until cv_bus_unlisten. For that time it keeps
 * `loop` alive and borrows `handler`. */
void cv_bus_listen(CvBus *bus, uv_loop_t *loop, const CvBusHandler *handler, void *user);
void cv_bus_unlisten(CvBus *bus);

/* Takes `bytes`. Any reply comes to the mailbox, under `topic`; that is NULL to ask for none. */
void cv_bus_send(CvBus *bus, const char *subject, const char *topic, GString *bytes);

/* Like cv_bus_send, for a JSON `body`, which it takes. */
void cv_bus_send_json(CvBus *bus, const char *subject, const char *topic, json_t *body);

/* Sends what is still queued. The bus must not be listening. Blocks. Accepts NULL. */
void cv_bus_free(CvBus *bus);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvBus, cv_bus_free)
