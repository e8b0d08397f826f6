#include "model/codec.h"

void cv_codec_copy_numbers(const CvRequestSettings *settings, const char *const *keys, json_t *body)
{
    for (; *keys; keys++) {
        double value = 0;

        if (cv_node_to_number(cv_model_setting(settings->config, *keys), &value))
            json_object_set_new(body, *keys, json_real(value));
    }
}

void cv_codec_read_count(const json_t *object, const char *key, int64_t *count)
{
    int64_t value = cv_json_get_integer(object, key, -1);

    if (value >= 0)
        *count = value;
}
