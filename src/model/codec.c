#include "model/codec.h"

#include <math.h>

void cv_codec_copy_number(const CvRequestSettings *settings, const char *key, json_t *body,
                          const char *name)
{
    const CvNode *setting = cv_model_setting(settings->config, key);
    double value = 0;

    if (!cv_node_to_number(setting ? setting : cv_model_option(settings->config, key), &value))
        return;

    /* Servers written in Go or Rust refuse 40.0 where they expect an integer. */
    bool is_whole = floor(value) == value && fabs(value) < 1e18;

    json_object_set_new(body, name, is_whole ? json_integer((json_int_t)value) : json_real(value));
}

void cv_codec_copy_numbers(const CvRequestSettings *settings, const char *const *keys, json_t *body)
{
    for (; *keys; keys++)
        cv_codec_copy_number(settings, *keys, body, *keys);
}

json_t *cv_codec_section(json_t *object, const char *key)
{
    if (!json_is_object(json_object_get(object, key)))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

json_t *cv_codec_last(const json_t *array)
{
    return json_array_get(array, json_array_size(array) - 1);
}

void cv_codec_read_count(const json_t *object, const char *key, int64_t *count)
{
    int64_t value = cv_json_get_integer(object, key, -1);

    if (value >= 0)
        *count = value;
}

json_t *cv_codec_joined_string(const GString *pieces)
{
    return json_stringn(pieces->str, pieces->len);
}
