#include "model/failure.h"

#include <curl/curl.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "base/duration.h"
#include "base/text.h"

enum {
    MAX_DETAIL_CHARACTERS = 500,
    MAX_PAGE_CHARACTERS = 160,
};

void cv_failure_set(CvFailure *failure, CvFailureKind kind, const char *format, ...)
{
    va_list arguments;

    if (failure->kind != CV_FAILURE_NONE)
        return;
    va_start(arguments, format);
    *failure = (CvFailure){kind, g_strdup_vprintf(format, arguments), .retry_after_ms = -1};
    va_end(arguments);
}

static CvFailureKind kind_of_status(int64_t status)
{
    if (status == 429)
        return CV_FAILURE_RATE_LIMIT;
    if (status == 408 || status == 409 || status >= 500)
        return CV_FAILURE_TRANSIENT;
    return CV_FAILURE_FINAL;
}

/* An error inside a stream has no status of its own, so it is given the one its type stands for. */
static int64_t implied_status(const json_t *error)
{
    static const struct {
        const char *name;
        int status;
    } types[] = {
        {"invalid_request_error", 400},   {"invalid_prompt", 400},
        {"context_length_exceeded", 400}, {"exceed_context_size_error", 400},
        {"authentication_error", 401},    {"billing_error", 402},
        {"permission_error", 403},        {"not_found_error", 404},
        {"request_too_large", 413},       {"rate_limit_error", 429},
        {"rate_limit_exceeded", 429},     {"overloaded_error", 529},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (cv_json_text_is(error, "type", types[i].name) ||
            cv_json_text_is(error, "code", types[i].name))
            return types[i].status;
    }
    return cv_json_get_integer(error, "code", 500);
}

/* Gemini lists the quota that was hit. */
static bool is_daily_quota(const json_t *error)
{
    const json_t *details = json_object_get(error, "details");
    g_autofree char *text = json_is_array(details) ? cv_json_dump(details) : NULL;

    return text && strstr(text, "PerDay");
}

/* Gemini names its delay here, and in no header. */
static int64_t read_retry_delay(const json_t *error)
{
    const json_t *details = json_object_get(error, "details");
    uint64_t delay_ms = 0;

    for (size_t i = 0; i < json_array_size(details); i++) {
        const char *delay = cv_json_get_text(json_array_get(details, i), "retryDelay");

        if (delay && cv_duration_parse(delay, &delay_ms, NULL))
            return (int64_t)delay_ms;
    }
    return -1;
}

/* These come as 429 too, but no wait ends them. */
static bool is_exhausted(const json_t *error, const char *message)
{
    const char *code = cv_json_get_text(json_object_get(error, "details"), "error_code");

    return cv_json_text_is(error, "type", "insufficient_quota") ||
           cv_json_text_is(error, "code", "insufficient_quota") ||
           (code && g_str_has_suffix(code, "spend_limit_reached")) ||
           g_str_has_prefix(message, "Request too large") || is_daily_quota(error);
}

/* No status or code is common to all servers, so their wording is all there is to go by. */
static bool says_overflow(const char *text)
{
    static const char phrases[] =
        "context_length_exceeded|exceed_context_size|request_too_large|model_max_prompt_tokens"
        "|(prompt|input) is too long|prompt too long|reduce the length of the (messages|prompt)"
        "|maximum (context|prompt) length|input token count.*exceeds the maximum"
        "|exceed(s|ed)? [^.]{0,40}(context (window|length|size|limit)|token limit)"
        "|context (window|length|size) [^.]{0,20}exceed|prompt token count of \\d+ exceeds"
        "|(longer|greater) than the [^.]{0,20}context length";

    return g_regex_match_simple(phrases, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* A rate limit may speak of tokens in the same words, and a shorter prompt does not end it. */
static CvFailureKind classify(int64_t status, const char *text)
{
    if (status == 413 || (status != 429 && says_overflow(text)))
        return CV_FAILURE_OVERFLOW;
    return kind_of_status(status);
}

static bool means_overload(int64_t status)
{
    return status == 503 || status == 529;
}

static void set_with_detail(CvFailure *failure, CvFailureKind kind, int status, const char *detail)
{
    g_autofree char *line = cv_text_one_line(detail, MAX_DETAIL_CHARACTERS);

    if (status >= 300 || status == 200)
        cv_failure_set(failure, kind, "HTTP %d: %s", status, line);
    else
        cv_failure_set(failure, kind, "the server reported an error: %s", line);
}

const json_t *cv_failure_find_error(const json_t *body)
{
    const json_t *error = json_object_get(body, "error");

    return json_is_null(error) ? NULL : error;
}

void cv_failure_set_from_json(CvFailure *failure, int status, const json_t *body)
{
    const json_t *wrapped = cv_failure_find_error(body);
    const json_t *error = wrapped ? wrapped : body;
    g_autofree char *whole = cv_json_dump(error);
    const char *message =
        json_is_string(error) ? json_string_value(error) : cv_json_get_text(error, "message");
    int64_t meant_status = status >= 300 ? status : implied_status(error);
    CvFailureKind kind = classify(meant_status, whole);

    if (failure->kind != CV_FAILURE_NONE)
        return;
    if (!message)
        message = whole;
    set_with_detail(failure, is_exhausted(error, message) ? CV_FAILURE_FINAL : kind, status,
                    message);
    failure->retry_after_ms = read_retry_delay(error);
    failure->is_overload = means_overload(meant_status);
}

static char *describe_page(const char *html)
{
    g_autoptr(GRegex) markup = g_regex_new("<(script|style).*?(</\\1>|$)|<[^>]*(>|$)",
                                           G_REGEX_CASELESS | G_REGEX_DOTALL, 0, NULL);
    g_autofree char *words = g_regex_replace_literal(markup, html, -1, 0, " ", 0, NULL);
    g_autofree char *line = cv_text_one_line(words ? words : "", MAX_PAGE_CHARACTERS);

    return g_strdup_printf("an HTML page instead of a model's reply (\"%s\")", line);
}

static char *describe_body(const char *text, bool is_success)
{
    if (cv_text_is_blank(text))
        return g_strdup("an empty response");
    if (text[strspn(text, " \t\r\n")] == '<')
        return describe_page(text);
    return g_strconcat(is_success ? "not an event stream: " : "", text, NULL);
}

void cv_failure_set_from_body(CvFailure *failure, int status, const char *body, size_t length)
{
    g_autoptr(json_t) parsed = cv_json_parse(body, length, NULL);
    /* Gemini at times puts its error in a list. */
    const json_t *json = json_is_array(parsed) ? json_array_get(parsed, 0) : parsed;
    bool is_success = status < 300;

    if (cv_failure_find_error(json) || (json_is_object(json) && !is_success)) {
        cv_failure_set_from_json(failure, status, json);
        return;
    }

    g_autofree char *text = g_utf8_make_valid(body, (gssize)length);
    g_autofree char *detail = describe_body(text, is_success);

    set_with_detail(failure, classify(status, detail), status, detail);
    failure->is_overload = means_overload(status);
}

static int64_t parse_delay(const char *text, double unit_ms)
{
    const double longest_ms = 1e12;
    char *end = NULL;

    if (!text)
        return -1;

    double value = g_ascii_strtod(text, &end);

    if (end == text || *end != '\0' || isnan(value) || value < 0)
        return -1;
    return (int64_t)MIN(value * unit_ms, longest_ms);
}

int64_t cv_failure_parse_retry_after(const char *milliseconds, const char *seconds_or_date)
{
    int64_t delay_ms = parse_delay(milliseconds, 1);

    if (delay_ms < 0)
        delay_ms = parse_delay(seconds_or_date, 1000);
    if (delay_ms >= 0 || !seconds_or_date)
        return delay_ms;

    time_t date = curl_getdate(seconds_or_date, NULL);
    int64_t left_ms = (int64_t)date * 1000 - g_get_real_time() / 1000;

    return date < 0 ? -1 : MAX(left_ms, 0);
}

bool cv_failure_is_refusal(const CvFailure *failure)
{
    return failure->kind == CV_FAILURE_RATE_LIMIT ||
           (failure->kind == CV_FAILURE_TRANSIENT && failure->is_overload);
}

void cv_failure_clear(CvFailure *failure)
{
    g_free(failure->message);
    *failure = (CvFailure){0};
}
