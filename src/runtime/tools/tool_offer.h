/* Many models fill in every parameter that they are shown, so a tool or a parameter is offered only
 * where it can work. What is withheld still gets its usual result if a model sends it anyway. */
#pragma once

#include "runtime/team/roster.h"

/* What holds for all the tasks of a session, or of a worker. */
typedef struct {
    const CvRoster *roster;
    bool has_repository;
    bool has_user; /* there is a user who can be asked questions */
} CvOfferSetting;

/* Call once the agents are prepared. The second function narrows every agent of the roster. */
void cv_tool_offer_narrow(const CvAgent *agent, CvOfferSetting setting);
void cv_tool_offer_narrow_team(const CvTeam *team, CvOfferSetting setting);
