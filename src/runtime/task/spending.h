/* Holds a task to its budgets: its own, its agent's, and those of every task above it.
 *
 * A request reserves an estimate from all of them before it is sent. If they are spent, it fails,
 * unless the user raises the session's; if the requests in flight could spend them, it waits. */
#pragma once

#include "model/model.h"
#include "runtime/task/task.h"

/* Gives a new task `limits`, if any is set, and the other budgets that bind it. */
void cv_account_open(CvTask *task, CvLimits limits);

/* Call this when the task's agent changes, between its requests. */
void cv_account_rebind(CvTask *task);

/* Call this when the task's status or phase changes, or whether it has live children. */
void cv_account_update(CvTask *task);

/* This is for restoring a session. In a live session the clocks follow the task by themselves. */
void cv_account_set_clock(CvTask *task, bool is_on, uint64_t now_ms);

bool cv_account_is_spent(const CvTask *task);

/* Whether a cost limit binds the task. */
bool cv_account_limits_cost(const CvTask *task);

/* Returns the owned error of a budget of the task's that is spent, or NULL. The first time for each
 * budget, it records CV_EVENT_BUDGET_EXCEEDED. */
GError *cv_account_check(CvTask *task);

/* Adds `usage` to all the task's budgets. Only the next check or reservation can fail the task. */
void cv_account_charge(CvTask *task, const CvUsage *usage);

/* Restores a charge from the details of a stored CV_EVENT_CHARGE. */
void cv_account_restore_charge(CvTask *task, const json_t *details);

/* Returns the owned error for a cost limit on a model that has no price. */
GError *cv_unpriced_error(const char *model);

void cv_account_clear(CvAccount *account);

/* Schedules `wake` once granted or refused. With a NULL `model`, nothing is reserved. */
void cv_reservation_make(CvReservation *reservation, const CvModel *model, int64_t prompt_tokens);

/* Notes the usage of the request's reply. This improves later estimates, and charges nothing. */
void cv_reservation_note_usage(CvReservation *reservation, const CvUsage *usage);

/* Gives up the reserved amount, or the place in the queue. May be repeated. */
void cv_reservation_release(CvReservation *reservation);

void cv_budgets_clear(CvBudgets *all_budgets);
