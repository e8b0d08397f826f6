/* What the remote runners of one session share. Its dispatcher owns all of it but the attempts,
 * which add themselves to the tables and remove themselves. */
#pragma once

#include "remote/session/offers.h"

typedef struct {
    CvBus *bus;
    uint64_t lease_ms;
    CvOffers *offers;
    GHashTable *by_attempt; /* the CvSessionAttempt of each attempt that is under way */
    GHashTable *by_task;    /* the same, by CvTask */
} CvDispatchContext;
