/* The verbs of covey tasks. Each blocks, and returns the exit code unless it sets `error`, which
 * must not be NULL. */
#pragma once

#include <glib.h>

typedef struct {
    const char *session_id;
    const char *const *operands; /* These follow the verb, and their count is checked. */
    const char *message;         /* This is a merge's message, or NULL. */
    gboolean json;
    gboolean follow;
    gboolean all;
} CvTasksRequest;

int cv_tasks_list(const CvTasksRequest *request, GError **error);
int cv_tasks_view(const CvTasksRequest *request, GError **error);
int cv_tasks_wait(const CvTasksRequest *request, GError **error);

int cv_tasks_stop(const CvTasksRequest *request, GError **error);
int cv_tasks_message(const CvTasksRequest *request, GError **error);
int cv_tasks_merge(const CvTasksRequest *request, GError **error);
