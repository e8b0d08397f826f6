#include "harness/drivers.h"

#include <string.h>

#define ADDRESS_OF(name) &(name),

const CvDriver *const cv_drivers[] = {CV_DRIVERS(ADDRESS_OF) NULL};

static const CvKey common_keys[] = {
    {"type", &cv_shape_text, CV_KEY_REQUIRED},
    {"model", &cv_shape_text, CV_KEY_OPTIONAL},
    {0},
};

const CvShape cv_harness_shape = {.kind = CV_SHAPE_OBJECT, .keys = common_keys};

const CvDriver *cv_driver_resolve(const CvNode *harness, CvDiagnostics *diagnostics)
{
    const CvNode *type = cv_node_get(harness, "type");
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    if (!cv_node_text(type)) {
        cv_schema_check(harness, &cv_harness_shape, "harness", diagnostics);
        return NULL;
    }
    for (const CvDriver *const *driver = cv_drivers; *driver; driver++) {
        if (strcmp((*driver)->name, type->text) == 0) {
            cv_schema_check(harness, (*driver)->options, "harness", diagnostics);
            return *driver;
        }
        g_ptr_array_add(names, (char *)(*driver)->name);
    }
    cv_report_unknown(diagnostics, type->position, "harness", type->text, names);
    return NULL;
}
