/* What a request costs where the price table does not say: a local model is free, and OpenRouter
 * sends a bill with each reply. Does no I/O. */
#pragma once

#include "model/model.h"
#include "model/reply.h"

/* For a model whose price and endpoint are otherwise prepared. It may give the model a price. */
void cv_billing_prepare(CvModel *model);

/* Sets the cost of `usage`, which is that of `reply`: the provider's bill if it sent one and the
 * team file gives no price, and else by the model's price. */
void cv_billing_settle(const CvModel *model, const CvReply *reply, CvUsage *usage);

/* The cost at the price of a typical large model, for an estimate that has nothing else to go by.
 */
double cv_billing_assume(const CvUsage *usage);

/* Sets the cost of a request for which there is no bill. */
void cv_billing_price(const CvModel *model, CvUsage *usage);
