/* Requests to Google's Gemini API. */
#include <string.h>

#include "base/text.h"
#include "model/apis/generation.h"
#include "model/apis/history.h"
#include "model/apis/readers.h"
#include "model/apis/schemas.h"

enum {
    MIN_PRO_THINKING_TOKENS = 128
};

/* An alias such as gemini-flash-latest names no generation, and is taken for a recent model. */
static bool is_before_gemini_3(const CvRequestSettings *settings)
{
    return settings->generation > 0 && settings->generation < CV_GENERATION(3, 0);
}

/* People write the base URL both with and without the version. */
static char *make_url(const char *base_url, const char *id)
{
    static const char prefix[] = "models/";
    bool has_version = g_regex_match_simple("/v1(alpha|beta)?\\z", base_url, G_REGEX_RAW, 0);
    g_autofree char *name =
        g_uri_escape_string(g_str_has_prefix(id, prefix) ? id + strlen(prefix) : id, NULL, FALSE);

    return g_strconcat(base_url, has_version ? "" : "/v1beta", "/models/", name,
                       ":streamGenerateContent?alt=sse", NULL);
}

static int64_t thinking_budget(const CvRequestSettings *settings)
{
    if (settings->thinking.effort == CV_EFFORT_ADAPTIVE)
        return -1;
    return MAX(settings->thinking.tokens,
               strstr(settings->id, "-pro") ? MIN_PRO_THINKING_TOKENS : 0);
}

static char *thinking_level(const CvRequestSettings *settings)
{
    bool has_minimal = settings->generation < CV_GENERATION(3, 7) && !strstr(settings->id, "-pro");
    CvEffort least = has_minimal ? CV_EFFORT_MINIMAL : CV_EFFORT_LOW;

    return g_ascii_strup(cv_effort_name(CLAMP(settings->thinking.effort, least, CV_EFFORT_HIGH)),
                         -1);
}

static json_t *encode_thinking(const CvRequestSettings *settings)
{
    CvEffort effort = settings->thinking.effort;
    json_t *thinking = json_pack("{sb}", "includeThoughts", effort != CV_EFFORT_NONE);

    if (is_before_gemini_3(settings)) {
        json_object_set_new(thinking, "thinkingBudget", json_integer(thinking_budget(settings)));
    } else if (effort != CV_EFFORT_ADAPTIVE) {
        g_autofree char *level = thinking_level(settings);

        cv_json_set_text(thinking, "thinkingLevel", level);
    }
    return thinking;
}

static json_t *encode_generation(const CvRequestSettings *settings)
{
    static const char *const sampling[][2] = {
        {"temperature", "temperature"},
        {"top_p", "topP"},
        {"top_k", "topK"},
        {"seed", "seed"},
        {"frequency_penalty", "frequencyPenalty"},
        {"presence_penalty", "presencePenalty"},
    };
    json_t *generation = json_object();

    for (size_t i = 0; i < G_N_ELEMENTS(sampling); i++)
        cv_codec_copy_number(settings, sampling[i][0], generation, sampling[i][1]);
    if (settings->max_output_tokens > 0)
        json_object_set_new(generation, "maxOutputTokens",
                            json_integer(settings->max_output_tokens));
    if (settings->thinking.effort != CV_EFFORT_UNSET)
        json_object_set_new(generation, "thinkingConfig", encode_thinking(settings));
    if (settings->output) {
        cv_json_set_text(generation, "responseMimeType", "application/json");
        json_object_set_new(generation, "responseJsonSchema",
                            cv_node_to_json(cv_node_get(settings->output, "schema")));
    }
    return generation;
}

static bool configure(CvRequestSettings *settings, GPtrArray *headers G_GNUC_UNUSED,
                      GError **error G_GNUC_UNUSED)
{
    static const char *const own_tools[][2] = {
        {"google_search", "googleSearch"},
        {"google_maps", "googleMaps"},
        {"code_execution", "codeExecution"},
    };

    settings->generation = cv_generation_of("gemini", settings->id);

    g_autoptr(json_t) generation = encode_generation(settings);
    g_autoptr(json_t) tools = json_array();

    for (size_t i = 0; i < G_N_ELEMENTS(own_tools); i++) {
        if (cv_node_boolean(cv_model_option(settings->config, own_tools[i][0]), false))
            json_array_append_new(tools, json_pack("{s{}}", own_tools[i][1]));
    }
    if (json_object_size(generation) > 0)
        json_object_set(settings->fixed, "generationConfig", generation);
    if (json_array_size(tools) > 0)
        json_object_set(settings->fixed, "tools", tools);
    return true;
}

/* The API refuses a turn with no parts. */
static void add_turn(json_t *contents, const char *role, json_t *parts)
{
    if (json_array_size(parts) > 0)
        json_array_append_new(contents, json_pack("{ss sO}", "role", role, "parts", parts));
}

/* Returns owned parts: one, or none for blank text. */
static json_t *text_parts(const char *text)
{
    return cv_text_is_blank(text) ? json_array() : json_pack("[{so}]", "text", cv_json_text(text));
}

static json_t *encode_image(const CvImage *image)
{
    return json_pack("{s{ss ss}}", "inlineData", "mimeType", image->media_type, "data",
                     image->base64);
}

/* Makes default parts for a reply with no stored state: its text, and a blank for each call. */
static json_t *outline_of(const CvMessage *reply)
{
    json_t *parts = text_parts(reply->text);

    for (size_t i = 0; i < reply->call_count; i++)
        json_array_append_new(parts, json_pack("{s{}}", "functionCall"));
    return parts;
}

/* Completes `function` as the call, and returns the owned part that answers it. Images that cannot
 * be in that part are added to `loose_images`. */
static json_t *pair_call(const CvRequestSettings *settings, json_t *function,
                         const CvToolCall *call, const CvMessage *result, json_t *loose_images)
{
    g_autoptr(json_t) images = json_array();

    cv_json_set_text(function, "name", call->name);
    json_object_set_new(function, "args", cv_history_arguments(call));
    cv_history_append_images(settings, result, encode_image,
                             is_before_gemini_3(settings) ? loose_images : images);
    return json_pack("{s{sO* ss s{so} sO*}}", "functionResponse", "id",
                     json_object_get(function, "id"), "name", call->name, "response",
                     result->is_error ? "error" : "output",
                     cv_history_result_text(settings, result), "parts",
                     json_array_size(images) > 0 ? images : NULL);
}

/* A turn's first call must be signed. A call that another model made gets a dummy signature. */
static void sign_if_unsigned(const CvRequestSettings *settings, json_t *part)
{
    if (!is_before_gemini_3(settings) && !json_object_get(part, "thoughtSignature"))
        cv_json_set_text(part, "thoughtSignature", "skip_thought_signature_validator");
}

/* `results` holds a message for each of the reply's calls. */
static void add_reply(const CvRequestSettings *settings, json_t *contents, const CvMessage *reply,
                      CvMessage *const *results)
{
    g_autoptr(json_t) kept = cv_history_state(settings, reply);
    g_autoptr(json_t) parts = kept ? json_incref(kept) : outline_of(reply);
    g_autoptr(json_t) responses = json_array();
    g_autoptr(json_t) images = text_parts(CV_IMAGES_INTRODUCTION);

    for (size_t i = 0; i < json_array_size(parts); i++) {
        json_t *function = json_object_get(json_array_get(parts, i), "functionCall");
        size_t call = json_array_size(responses);

        if (!function || call == reply->call_count)
            continue;
        if (call == 0)
            sign_if_unsigned(settings, json_array_get(parts, i));
        json_array_append_new(
            responses, pair_call(settings, function, &reply->calls[call], results[call], images));
    }
    add_turn(contents, "model", parts);
    add_turn(contents, "user", responses);
    if (json_array_size(images) > 1) /* more than the introduction */
        add_turn(contents, "user", images);
}

static json_t *encode_contents(const CvRequestSettings *settings, const CvPrompt *prompt)
{
    CvMessage *const *history = (CvMessage *const *)prompt->history->pdata;
    json_t *contents = json_array();

    for (size_t i = 0; i < prompt->history->len; i += 1 + history[i]->call_count) {
        if (history[i]->role == CV_ROLE_ASSISTANT) {
            add_reply(settings, contents, history[i], history + i + 1);
        } else {
            g_autoptr(json_t) text = cv_history_result_text(settings, history[i]);
            g_autoptr(json_t) parts = text_parts(json_string_value(text));

            cv_history_append_images(settings, history[i], encode_image, parts);
            add_turn(contents, "user", parts);
        }
    }
    return contents;
}

static void add_tools(json_t *body, const GPtrArray *specs)
{
    json_t *own_tools = json_object_get(body, "tools");
    json_t *functions = json_array();
    json_t *tools = json_pack("[{so}]", "functionDeclarations", functions);

    for (guint i = 0; i < specs->len; i++) {
        const CvToolSpec *spec = specs->pdata[i];
        /* This API accepts allOf and the like at the top, so an object's schema is unchanged. */
        json_t *schema = cv_json_text_is(spec->parameters, "type", "object")
                             ? json_incref(spec->parameters)
                             : cv_schema_of_tool(spec);

        json_array_append_new(functions,
                              json_pack("{ss ss so}", "name", spec->name, "description",
                                        spec->description, "parametersJsonSchema", schema));
    }
    /* Google's own tools can be mixed with functions only if their calls are in the history. */
    if (json_is_array(own_tools)) {
        json_array_extend(tools, own_tools);
        json_object_set_new(cv_codec_section(body, "toolConfig"),
                            "includeServerSideToolInvocations", json_true());
    }
    json_object_set_new(body, "tools", tools);
}

static json_t *encode(const CvRequestSettings *settings, const CvPrompt *prompt)
{
    json_t *body = json_deep_copy(settings->fixed);

    if (prompt->tools->len > 0)
        add_tools(body, prompt->tools);
    if (!cv_text_is_blank(prompt->system))
        json_object_set_new(body, "systemInstruction",
                            json_pack("{so}", "parts", text_parts(prompt->system)));
    json_object_set_new(body, "contents", encode_contents(settings, prompt));
    return body;
}

const CvCodec cv_codec_gemini = {
    .name = "gemini",
    .make_url = make_url,
    .key_header = "x-goog-api-key: ",
    .configure = configure,
    .encode = encode,
    .reader = &cv_reader_gemini,
};
