#include "runtime/task/tree_state.h"

json_t *cv_tree_mask_object(const CvTree *tree, const json_t *object)
{
    g_autofree char *text = cv_json_dump(object);
    g_autofree char *masked = cv_secrets_mask(tree->tools.secrets, text);

    return cv_json_object_or_empty(masked);
}
