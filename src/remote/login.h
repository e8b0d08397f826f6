/* Opens a connection to a NATS server with an address's credentials, or explains why not. */
#pragma once

#include <nats/nats.h>

#include "remote/address.h"

/* Adds the address to `options`, and returns an owned connection or NULL. Blocks. */
natsConnection *cv_login(const CvQueueAddress *address, natsOptions *options, GError **error);
