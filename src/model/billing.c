#include "model/billing.h"

#include <string.h>

#include "base/text.h"

struct CvBills {
    double billed;  /* USD, for the replies so far */
    double assumed; /* the cost of the same replies at `assumed_price` */
};

/* The price of a large model is assumed until the first bill corrects it. */
static const CvPrice assumed_price = {
    .usual = {.input = 3, .output = 15, .cache_read = 0.3, .cache_write = 3.75}};

static bool has_own_price(const CvModel *model)
{
    return cv_node_get(model->config.entry, "cost") != NULL;
}

/* A local server with no key may still be a gateway. The model's name usually reveals that. */
static bool runs_locally(const CvModel *model)
{
    static const char hosted[] = "claude|gemini|grok|gpt-\\d|^o\\d|[:-]cloud$";
    CvDialect dialect = model->settings.dialect;
    bool is_keyless_server = strcmp(model->provider->name, "openai") == 0 &&
                             cv_model_setting(&model->config, "base_url") &&
                             !model->endpoint.has_key &&
                             !cv_model_option(&model->config, "http_headers");

    if (dialect == CV_DIALECT_MODEL_RUNNER)
        return true;
    if (dialect == CV_DIALECT_OLLAMA)
        return !model->endpoint.has_key && !g_str_has_suffix(model->id, "cloud");
    return is_keyless_server && cv_model_endpoint_is_local(&model->endpoint) &&
           !cv_text_matches_any_case(hosted, model->id);
}

static bool sends_bills(const CvModel *model)
{
    return strcmp(model->provider->name, "openrouter") == 0 ||
           g_str_has_prefix(model->endpoint.base_url, "https://openrouter.ai/");
}

void cv_billing_prepare(CvModel *model)
{
    if (model->is_priced)
        return;
    if (sends_bills(model)) {
        model->price = assumed_price;
        model->bills = g_new0(CvBills, 1);
    }
    model->is_priced = model->bills || runs_locally(model);
}

double cv_billing_assume(const CvUsage *usage)
{
    return cv_price_of(&assumed_price, usage);
}

void cv_billing_price(const CvModel *model, CvUsage *usage)
{
    const CvBills *bills = model->bills;

    usage->unpriced = !model->is_priced;
    usage->cost = model->is_priced ? cv_price_of(&model->price, usage) : 0;
    if (bills && bills->assumed > 0)
        usage->cost *= bills->billed / bills->assumed;
    usage->estimated = (bills || usage->uncounted > 0) && usage->cost > 0;
}

void cv_billing_settle(const CvModel *model, const CvReply *reply, CvUsage *usage)
{
    if (!reply->has_cost || has_own_price(model)) {
        cv_billing_price(model, usage);
        return;
    }
    usage->cost = reply->usage.cost;
    if (model->bills) {
        model->bills->billed += usage->cost;
        model->bills->assumed += cv_price_of(&model->price, usage);
    }
}
