#include "cli/commands/doctor_models.h"

#include <stdio.h>

#include "base/text.h"
#include "model/window_probe.h"
#include "model/window_query.h"

enum {
    PATIENCE_MS = 5000
};

/* The examination asks one server at a time. */
typedef struct {
    const CvSetup *setup;
    CvModelClient client;
    size_t next_agent;
    const CvAgent *agent; /* This agent's server has been asked. It may be NULL. */
    CvSoon step;
    bool is_sound;
} Examination;

static void on_answered(const GError *error G_GNUC_UNUSED, void *user)
{
    cv_soon_schedule(&((Examination *)user)->step);
}

static void report(Examination *examination)
{
    const CvModel *model = cv_fallback_chain_usual(examination->agent->fallback_chain);

    if (!cv_window_probe_take_tool_refusal(model->window_probe))
        return;

    g_autofree char *label = cv_text_one_line(model->label, G_MAXINT);

    if (examination->is_sound)
        puts("\nModels");
    examination->is_sound = false;
    printf("  %s: %s: " CV_SERVER_DROPS_TOOLS "\n", examination->agent->config->name, label);
}

static bool needs_asking(const CvAgent *agent)
{
    const CvModel *model =
        agent->fallback_chain ? cv_fallback_chain_usual(agent->fallback_chain) : NULL;

    return model && model->window_probe && cv_window_query_may_be_llama_cpp(model) &&
           (cv_toolbox_specs(agent->toolbox)->len > 0 || cv_toolbox_has_servers(agent->toolbox));
}

static void advance(void *user)
{
    Examination *examination = user;
    const CvSetup *setup = examination->setup;

    if (examination->agent)
        report(examination);
    while (examination->next_agent < cv_team_agent_count(setup->team)) {
        const char *name = cv_team_agent_at(setup->team, examination->next_agent++)->name;

        examination->agent = cv_roster_find(setup->roster, name);
        if (needs_asking(examination->agent)) {
            CvWindowProbe *window_probe =
                cv_fallback_chain_usual(examination->agent->fallback_chain)->window_probe;

            cv_window_probe_ask_only_about_tools(window_probe);
            cv_window_probe_await(window_probe, &examination->client, on_answered, examination);
            return;
        }
    }
    cv_http_free(examination->client.http);
}

bool cv_doctor_ask_models(const CvSetup *setup)
{
    uv_loop_t *loop = cv_loop_new();
    Examination examination = {.setup = setup,
                               .client = {.loop = loop,
                                          .http = cv_http_new(loop),
                                          .secrets = setup->secrets,
                                          .idle_timeout_ms = PATIENCE_MS},
                               .is_sound = true};

    cv_soon_init(&examination.step, loop, advance, &examination);
    cv_soon_schedule(&examination.step);
    uv_run(loop, UV_RUN_DEFAULT);
    cv_loop_free(loop);
    return examination.is_sound;
}
