/* What a request costs where the price table does not say: a local model is free, and OpenRouter
 * sends a bill with each reply. Does no I/O. */
#pragma once

#include "model/model.h"
#include "model/reply.h"

/* Call this once the model's price and endpoint are prepared. It may give the model a price. */
void cv_billing_prepare(CvModel *model);

/* Sets the cost of `usage`, which is that of `reply`: the provider's bill if it sent one and the
 * team file gives no price, and else by the model's price. */
void cv_billing_settle(const CvModel *model, const CvReply *reply, CvUsage *usage);

/* Returns the cost at the price of a typical large model, for use when no price is known. */
double cv_billing_assume(const CvUsage *usage);

/* Sets the cost of a request for which there is no bill. */
void cv_billing_price(const CvModel *model, CvUsage *usage);
