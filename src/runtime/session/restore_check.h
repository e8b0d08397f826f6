/* Says whether a stored session can be restored with a team, before anything is changed. */
#pragma once

#include "runtime/team/roster.h"
#include "store/database.h"

/* Fails if the records are unsound, or name an agent that `roster` has not prepared. Blocks. */
bool cv_restore_check(CvDatabase *database, const CvRoster *roster, GError **error);
