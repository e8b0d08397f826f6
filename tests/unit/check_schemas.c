/* For test_json_schema.py. Each line of input is {schema, values}, and each line of output is
 * {refusal} or {fits}, with a boolean for each value. */
#include <stdio.h>

#include "base/json_schema.h"

static json_t *judge(const json_t *schema, const json_t *values)
{
    g_autoptr(GError) refusal = NULL;

    if (!cv_json_schema_validate(schema, &refusal))
        return json_pack("{so}", "refusal", cv_json_text(refusal->message));

    json_t *fits = json_array();

    for (size_t i = 0; i < json_array_size(values); i++) {
        g_autoptr(GError) error = NULL;
        bool is_fit = cv_json_schema_check(schema, json_array_get(values, i), &error);

        g_assert_true(is_fit == (error == NULL));
        json_array_append_new(fits, json_boolean(is_fit));
    }
    return json_pack("{so}", "fits", fits);
}

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length = 0;

    while ((length = getline(&line, &capacity, stdin)) > 0) {
        g_autoptr(json_t) job = cv_json_parse(line, (size_t)length, NULL);
        g_autoptr(json_t) verdict =
            judge(json_object_get(job, "schema"), json_object_get(job, "values"));
        g_autofree char *text = cv_json_dump(verdict);

        puts(text);
    }
    free(line);
    return 0;
}
