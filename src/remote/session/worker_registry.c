#include "remote/session/worker_registry.h"

#include <inttypes.h>

#include "base/text.h"
#include "core/value_codec.h"

/* These are ordered from the worst fit to the best. */
typedef enum {
    FIT_OTHER_AGENTS,
    FIT_OTHER_VERSION,
    FIT_OTHER_TEAM,
    FIT_NO_REPOSITORY,
    FIT_GOOD,
} Fit;

void cv_worker_registry_survey(CvWorkerRegistry *registry, CvBus *bus)
{
    json_decref(registry->earlier);
    registry->earlier = registry->latest;
    registry->latest = json_array();
    cv_bus_send_json(bus, CV_SURVEY_SUBJECT, CV_TOPIC_PROFILE, cv_packet_sign(bus, json_object()));
}

void cv_worker_registry_note(CvWorkerRegistry *registry, const CvPacket *packet)
{
    g_autoptr(json_t) profile = cv_json_parse(packet->bytes, packet->length, NULL);

    if (registry->latest && json_object_get(profile, "covey"))
        json_array_append(registry->latest, profile);
}

static Fit judge(const json_t *profile, const char *fingerprint, const char *agent,
                 bool needs_repository)
{
    if (cv_json_get_integer(profile, "covey", 0) != CV_PROTOCOL_VERSION)
        return FIT_OTHER_VERSION;
    if (!json_object_get(json_object_get(profile, "agents"), agent))
        return FIT_OTHER_AGENTS;
    if (!cv_json_text_is(profile, "team", fingerprint))
        return FIT_OTHER_TEAM;
    if (needs_repository && !json_is_true(json_object_get(profile, "has_repository")))
        return FIT_NO_REPOSITORY;
    return FIT_GOOD;
}

static char *describe(Fit fit, const json_t *profile, const char *agent)
{
    g_autofree char *name =
        cv_text_one_line(cv_member_text(profile, "name"), CV_WORKER_NAME_CHARACTERS);

    switch (fit) {
    case FIT_OTHER_AGENTS:
        return g_strdup_printf("no worker runs the agent '%s'; start one with 'covey worker'",
                               agent);
    case FIT_OTHER_VERSION:
        return g_strdup_printf("the worker %s speaks protocol version %" PRId64
                               ", and this covey %d; run the same release on both",
                               name, cv_json_get_integer(profile, "covey", 0), CV_PROTOCOL_VERSION);
    case FIT_OTHER_TEAM:
        return g_strdup_printf("the team file of the worker %s differs from this session's; "
                               "restart it with the same file and flavors",
                               name);
    case FIT_NO_REPOSITORY:
        return g_strdup_printf(
            "it needs a worktree, and the worker %s is in no git repository; run it in a clone",
            name);
    case FIT_GOOD:
        break;
    }
    return NULL;
}

char *cv_worker_registry_explain(const CvWorkerRegistry *registry, const char *fingerprint,
                                 const char *agent, bool needs_repository)
{
    const json_t *const rounds[] = {registry->latest, registry->earlier};
    const json_t *nearest = NULL;
    Fit best = FIT_OTHER_AGENTS;

    for (size_t round = 0; round < G_N_ELEMENTS(rounds); round++) {
        for (size_t i = 0; i < json_array_size(rounds[round]) && best != FIT_GOOD; i++) {
            const json_t *profile = json_array_get(rounds[round], i);
            Fit fit = judge(profile, fingerprint, agent, needs_repository);

            if (fit > best) {
                best = fit;
                nearest = profile;
            }
        }
    }
    return describe(best, nearest, agent);
}

void cv_worker_registry_clear(CvWorkerRegistry *registry)
{
    json_decref(registry->latest);
    json_decref(registry->earlier);
    *registry = (CvWorkerRegistry){0};
}
