/* A worker's requests to the session of one attempt, each paired with its reply. */
#pragma once

#include "remote/peer_channel.h"

/* `reply` is borrowed, and NULL if the uplink is closed. Runs once, and never inside the asking. */
typedef void (*CvReplyFn)(const json_t *reply, void *user);

/* It lives inside its owner. */
typedef struct {
    CvTether *tether;
    CvSoon *wake;   /* scheduled when `held` changes, and when a closed uplink has become idle */
    size_t held;    /* the requests whose replies will take a while */
    GQueue waiting; /* every request that has no reply yet */
    json_int_t last_id;
    bool is_closed;
    CvSoon refuse;
} CvUplink;

/* Both pointers are borrowed as long as the uplink. */
void cv_uplink_init(CvUplink *uplink, CvTether *tether, CvSoon *wake);

/* Both take the message. */
void cv_uplink_tell(const CvUplink *uplink, json_t *message);
void cv_uplink_ask(CvUplink *uplink, json_t *request, CvReplyFn on_reply, void *user);

/* Takes in any message of the session, and ignores one that is not about a request that waits. */
void cv_uplink_receive(CvUplink *uplink, const json_t *message);

/* Nothing more is sent, and every request, then or later, goes unanswered. May be repeated. */
void cv_uplink_close(CvUplink *uplink);

/* Its owner may be freed only once this holds. */
bool cv_uplink_is_idle(const CvUplink *uplink);
