#include "model/failure.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "base/duration.h"
#include "base/text.h"

enum {
    MAX_DETAIL_CHARACTERS = 500,
    MAX_PAGE_CHARACTERS = 160,
    MAX_WORD_CHARACTERS = 100,
    /* Below this, a number near the size of the prompt could as well be an error code. */
    LEAST_TELLING_TOKENS = 4000,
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
    if (status == 429 || status == 498) /* Groq sends 498 when its flex tier is full */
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

    /* LiteLLM gives the status as a string. */
    const char *code = cv_json_get_text(error, "code");

    if (code && cv_text_matches_any_case("^[45]\\d\\d$", code))
        return g_ascii_strtoll(code, NULL, 10);
    return cv_json_get_integer(error, "code", 500);
}

/* Gemini lists the quota that was hit. */
static bool is_daily_quota(const json_t *error)
{
    const json_t *details = json_object_get(error, "details");
    g_autofree char *text = json_is_array(details) ? cv_json_dump(details) : NULL;

    return text && strstr(text, "PerDay");
}

/* Gemini gives its retry delay in the body, and not in a header. */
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

/* An exhausted quota or balance also comes as 429, but waiting does not help. */
static bool is_exhausted(const json_t *error, const char *message)
{
    const char *code = cv_json_get_text(json_object_get(error, "details"), "error_code");

    return cv_json_text_is(error, "type", "insufficient_quota") ||
           cv_json_text_is(error, "code", "insufficient_quota") ||
           (code && g_str_has_suffix(code, "spend_limit_reached")) ||
           g_str_has_prefix(message, "Request too large") || is_daily_quota(error);
}

/* This does not match "billing" or "quota", which an ordinary rate limit may mention too. */
static bool says_no_money(const char *text)
{
    return cv_text_matches_any_case(
        "insufficient[ _](account |user_)?(balance|credit|fund|quota)"
        "|(balance|credits?) (is |are |has been |have been )?"
        "(too low|insufficient|not enough|exhausted|depleted)"
        "|(out of|not enough|no remaining|all available) (credit|fund|balance)"
        "|exceeded_current_quota_error|please (recharge|top[ -]up)|payment required"
        "|(reached|exceeded)[^.]{0,30} spend(ing)? (limit|cap)|余额不足|欠费",
        text);
}

/* A shorter history does not help with a limit on a reply, an image or a tool. */
static bool is_about_another_limit(const char *text)
{
    return cv_text_matches_any_case(
        "max_?(completion_|output_?|new_)?tokens|(output|completion) tokens|image"
        "|\\btools?\\b|schema|per (minute|day)",
        text);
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
    static const char loose_phrases[] =
        "\\b(input|prompt|context|conversation|messages)\\b[^.\"]{0,40}"
        "(too (long|large)|exceed[^.\"]{0,40}(length|limit|token|max))"
        "|too many (input |prompt )?tokens|range of input length";

    return cv_text_matches_any_case(phrases, text) ||
           (cv_text_matches_any_case(loose_phrases, text) && !is_about_another_limit(text));
}

static bool means_overload(int64_t status)
{
    return status == 503 || status == 529;
}

/* llama.cpp's message means that its slots are full together. One overlong prompt gets a 400. */
static CvFailureCause find_cause(int64_t status, const char *text)
{
    if (cv_text_matches_any_case("\"(tool_use_failed|json_validate_failed|output_parse_failed)\"",
                                 text))
        return CV_CAUSE_BAD_REPLY;
    if (status >= 500 &&
        cv_text_matches_any_case("context size has been exceeded|space in the KV cache", text))
        return CV_CAUSE_SHARED_WINDOW;
    if ((status >= 502 && status <= 504) || (status >= 520 && status <= 530))
        return CV_CAUSE_UNAVAILABLE;
    if (status >= 500)
        return CV_CAUSE_SERVER_ERROR;
    return status == 400 || status == 422 ? CV_CAUSE_BAD_REQUEST : CV_CAUSE_OTHER;
}

/* A rate limit may use the words of an overflow, but a shorter prompt does not help with it. */
static CvFailureKind find_kind(int64_t status, CvFailureCause cause, const char *text)
{
    if (cause == CV_CAUSE_BAD_REPLY || cause == CV_CAUSE_SHARED_WINDOW)
        return CV_FAILURE_TRANSIENT;
    if (says_no_money(text))
        return CV_FAILURE_FINAL;
    if (status == 413 || (status != 429 && says_overflow(text)))
        return CV_FAILURE_OVERFLOW;
    return kind_of_status(status);
}

/* `failure` must already have its message. `text` is everything that the server said. */
static void classify(CvFailure *failure, int64_t status, const char *text)
{
    failure->cause = find_cause(status, text);
    failure->kind = find_kind(status, failure->cause, text);
    failure->is_overload = means_overload(status) || failure->cause == CV_CAUSE_SHARED_WINDOW;
    failure->is_unbilled = status >= 300 && failure->cause != CV_CAUSE_BAD_REPLY;
}

static void set_with_detail(CvFailure *failure, int status, const char *detail)
{
    g_autofree char *line = cv_text_one_line(detail, MAX_DETAIL_CHARACTERS);

    if (status >= 300 || status == 200)
        cv_failure_set(failure, CV_FAILURE_FINAL, "HTTP %d: %s", status, line);
    else
        cv_failure_set(failure, CV_FAILURE_FINAL, "the server reported an error: %s", line);
}

const json_t *cv_failure_find_error(const json_t *body)
{
    const json_t *error = json_object_get(body, "error");

    return json_is_null(error) ? NULL : error;
}

/* Takes `addition`. */
static void append_to_message(CvFailure *failure, char *addition)
{
    g_autofree char *earlier = failure->message;

    failure->message = g_strconcat(earlier, addition, NULL);
    g_free(addition);
}

static void add_word(CvFailure *failure, const char *label, const char *word)
{
    if (failure->kind == CV_FAILURE_NONE || cv_text_is_blank(word))
        return;

    g_autofree char *line = cv_text_one_line(word, MAX_WORD_CHARACTERS);
    g_autofree char *addition = g_strdup_printf(" (%s %s)", label, line);

    if (!strstr(failure->message, addition))
        append_to_message(failure, g_steal_pointer(&addition));
}

void cv_failure_add_request_id(CvFailure *failure, const char *id)
{
    add_word(failure, "request ID", id);
}

/* OpenRouter's own message is only "Provider returned error". */
static void add_upstream_error(CvFailure *failure, const json_t *metadata)
{
    const json_t *raw = json_object_get(metadata, "raw");
    const char *name = cv_json_get_text(metadata, "provider_name");

    if (!raw || json_is_null(raw))
        return;

    g_autofree char *text =
        json_is_string(raw) ? g_strdup(json_string_value(raw)) : cv_json_dump(raw);
    g_autofree char *line = cv_text_one_line(text, MAX_DETAIL_CHARACTERS);
    g_autofree char *who = cv_text_one_line(name ? name : "the provider", MAX_WORD_CHARACTERS);

    append_to_message(failure, g_strdup_printf(" (%s said: %s)", who, line));
}

/* A numeric code that equals the HTTP status adds nothing. Gemini's code is in `status`. */
static void add_particulars(CvFailure *failure, int status, const json_t *error)
{
    int64_t number = cv_json_get_integer(error, "code", status);
    g_autofree char *digits = number != status ? g_strdup_printf("%" PRId64, number) : NULL;
    const char *word = cv_json_get_text(error, "code");

    if (!word)
        word = cv_json_get_text(error, "status");
    add_upstream_error(failure, json_object_get(error, "metadata"));
    add_word(failure, "code", word ? word : digits);
    add_word(failure, "parameter", cv_json_get_text(error, "param"));
}

void cv_failure_set_from_json(CvFailure *failure, int status, const json_t *body)
{
    const json_t *wrapped = cv_failure_find_error(body);
    const json_t *error = wrapped ? wrapped : body;
    g_autofree char *whole = cv_json_dump(error);
    const char *message =
        json_is_string(error) ? json_string_value(error) : cv_json_get_text(error, "message");
    int64_t meant_status = status >= 300 ? status : implied_status(error);

    if (failure->kind != CV_FAILURE_NONE)
        return;
    if (!message)
        message = whole;
    set_with_detail(failure, status, message);
    if (message != whole)
        add_particulars(failure, status, error);
    cv_failure_add_request_id(failure, cv_json_get_text(body, "request_id"));
    classify(failure, meant_status, whole);
    if (is_exhausted(error, message))
        failure->kind = CV_FAILURE_FINAL;
    failure->retry_after_ms = read_retry_delay(error);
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

    if (failure->kind != CV_FAILURE_NONE)
        return;
    set_with_detail(failure, status, detail);
    classify(failure, status, detail);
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

/* In whatever language, an overflow's message usually gives the prompt's size or the window. */
static bool names_size_near(const char *message, int64_t tokens)
{
    g_autoptr(GRegex) number =
        g_regex_new("(?<![\\w./:-])\\d{1,3}(,?\\d{3}){1,2}(?![\\w/-])", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(number, message, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *text = g_match_info_fetch(match, 0);
        g_autoptr(GString) digits = g_string_new(text);

        g_string_replace(digits, ",", "", 0);

        int64_t size = g_ascii_strtoll(digits->str, NULL, 10);

        if (size >= MAX(tokens / 2, LEAST_TELLING_TOKENS) && size <= tokens * 3 / 2)
            return true;
    }
    return false;
}

void cv_failure_weigh_size(CvFailure *failure, int64_t prompt_tokens, int64_t window_tokens)
{
    bool fills_window = window_tokens > 0 && prompt_tokens >= window_tokens * 4 / 5;

    if (failure->cause == CV_CAUSE_SHARED_WINDOW && fills_window)
        failure->kind = CV_FAILURE_OVERFLOW;
    if (failure->kind != CV_FAILURE_FINAL || failure->cause != CV_CAUSE_BAD_REQUEST ||
        says_no_money(failure->message))
        return;
    if (fills_window || (names_size_near(failure->message, prompt_tokens) &&
                         !is_about_another_limit(failure->message)))
        failure->kind = CV_FAILURE_OVERFLOW;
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
