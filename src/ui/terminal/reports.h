/* The bodies of the popups that only inform. Each is a CvBodyFn whose subject is the scene. */
#pragma once

#include "ui/terminal/page.h"

void cv_report_keys(CvPage *page, const void *subject);
void cv_report_cost(CvPage *page, const void *subject);
void cv_report_permissions(CvPage *page, const void *subject);
