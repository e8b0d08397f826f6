#include "model/docker_model_runner.h"

/* Flags are a list, or one text with spaces or commas between them. */
static json_t *read_flags(const CvNode *flags)
{
    g_autoptr(GPtrArray) items = cv_node_names(flags);
    g_auto(GStrv) words = g_strsplit_set(cv_node_text(flags) ? flags->text : "", " ,\t\n", -1);

    for (char **word = words; *word; word++) {
        if (**word)
            g_ptr_array_add(items, *word);
    }
    return items->len > 0 ? cv_json_texts(items) : NULL;
}

static json_t *read_speculation(const CvRequestSettings *settings)
{
    g_autoptr(json_t) speculation = json_object();

    cv_json_set_text(speculation, "draft_model",
                     cv_node_text(cv_model_option(settings->config, "speculative_draft_model")));
    cv_codec_copy_number(settings, "speculative_num_tokens", speculation, "num_tokens");
    cv_codec_copy_number(settings, "speculative_acceptance_rate", speculation,
                         "min_acceptance_rate");
    return json_object_size(speculation) > 0 ? g_steal_pointer(&speculation) : NULL;
}

char *cv_docker_model_runner_settings(const CvModel *model)
{
    const CvModelConfig *config = &model->config;
    const CvThinking *thinking = &model->settings.thinking;
    g_autoptr(json_t) body = json_pack(
        "{so* so* ss* ss*}", "runtime-flags", read_flags(cv_model_option(config, "runtime_flags")),
        "speculative", read_speculation(&model->settings), "raw-runtime-flags",
        cv_node_text(cv_model_option(config, "raw_runtime_flags")), "keep_alive",
        cv_node_text(cv_model_option(config, "keep_alive")));

    cv_codec_copy_number(&model->settings, "context_size", body, "context-size");
    if (thinking->effort >= CV_EFFORT_NONE)
        json_object_set_new(body, "llamacpp",
                            json_pack("{sI}", "reasoning-budget", (json_int_t)thinking->tokens));
    if (json_object_size(body) == 0)
        return NULL;
    cv_json_set_text(body, "model", model->id);
    return cv_json_dump(body);
}
