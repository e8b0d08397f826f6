/* The bodies of the popups that only inform. */
#pragma once

#include "ui/terminal/text/page.h"

void cv_report_keys(CvPage *page);

/* Each is a CvBodyFn whose subject is the view model. */
void cv_report_cost(CvPage *page, const void *subject);
void cv_report_permissions(CvPage *page, const void *subject);
