#include "runtime/tools/receipt.h"

#include <inttypes.h>

#include "core/message.h"

enum {
    MAX_LISTED = 20,
    SUMMARY_CHARACTERS = 160,
};

static json_t *finish_list(json_t *list, size_t count)
{
    if (count > MAX_LISTED)
        json_array_append_new(list, json_sprintf("and %zu more", count - MAX_LISTED));
    return list;
}

/* Each denial is summarised, because whole arguments can hold a file's content. */
static json_t *list_denials(const CvResult *result)
{
    json_t *list = json_array();

    for (guint i = 0; i < MIN(result->denials->len, MAX_LISTED); i++) {
        const CvDenial *denial = result->denials->pdata[i];
        g_autofree char *summary =
            cv_tool_call_summary(denial->tool, denial->arguments, SUMMARY_CHARACTERS);

        json_array_append_new(list, cv_json_text(summary));
    }
    return finish_list(list, result->denials->len);
}

static json_t *list_texts(const GPtrArray *texts)
{
    json_t *list = json_array();

    for (guint i = 0; i < MIN(texts->len, MAX_LISTED); i++)
        json_array_append_new(list, cv_json_text(texts->pdata[i]));
    return finish_list(list, texts->len);
}

static void append_list(GString *out, const char *label, const json_t *list)
{
    g_string_append_printf(out, "\n%s:%s", label, json_array_size(list) == 0 ? " none" : "");
    for (size_t i = 0; i < json_array_size(list); i++)
        g_string_append_printf(out, "\n  %s", json_string_value(json_array_get(list, i)));
}

static json_t *shorten(const json_t *texts)
{
    json_t *list = json_array();

    for (size_t i = 0; i < MIN(json_array_size(texts), MAX_LISTED); i++)
        json_array_append(list, json_array_get(texts, i));
    return finish_list(list, json_array_size(texts));
}

void cv_receipt_append_list(GString *out, const char *label, const json_t *texts)
{
    g_autoptr(json_t) list = shorten(texts);

    append_list(out, label, list);
}

static const char *diffstat_of(const CvResult *result)
{
    return cv_json_get_text(result->worktree, "diffstat");
}

static void append_diffstat(GString *out, const CvResult *result)
{
    g_autofree char *label = g_strdup_printf(
        "Committed to %s, %s", cv_json_get_text(result->worktree, "branch"), diffstat_of(result));

    cv_receipt_append_list(out, label, json_object_get(result->worktree, "files"));
}

bool cv_receipt_is_notable(const CvResult *result)
{
    return result->denials->len > 0 || result->changed_files->len > 0 || result->notes->len > 0 ||
           cv_result_limit(result) || diffstat_of(result);
}

void cv_receipt_append_text(GString *out, const CvResult *result)
{
    g_autoptr(json_t) denials = list_denials(result);
    g_autoptr(json_t) files = list_texts(result->changed_files);
    g_autoptr(json_t) notes = list_texts(result->notes);
    g_autofree char *cost = cv_usage_format_cost(&result->usage);
    const char *mark = cv_usage_tokens_mark(&result->usage);
    const char *limit = cv_result_limit(result);

    g_string_append(out, CV_RECEIPT_HEADING);
    append_list(out, "Denied calls", denials);
    g_string_append_printf(out, "\nLimit hit: %s", limit ? limit : "none");
    append_list(out, "Files changed by file tools", files);
    if (diffstat_of(result))
        append_diffstat(out, result);
    g_string_append_printf(out, "\nTokens: %s%" PRId64 " in, %s%" PRId64 " out\nCost: %s", mark,
                           result->usage.input_tokens, mark, result->usage.output_tokens, cost);
    if (result->notes->len > 0)
        append_list(out, "Notes", notes);
}

/* In the text form of a receipt, leftovers are among the notes. */
static void add_leftovers(json_t *receipt, const CvResult *result, const char *name)
{
    const json_t *list = json_object_get(result->worktree, name);

    if (json_array_size(list) > 0)
        json_object_set_new(receipt, name, shorten(list));
}

json_t *cv_receipt_to_json(const CvResult *result)
{
    json_t *receipt = json_pack("{so so so sI sI}", "denied", list_denials(result), "limit",
                                cv_json_text(cv_result_limit(result)), "files_changed",
                                list_texts(result->changed_files), "input_tokens",
                                (json_int_t)result->usage.input_tokens, "output_tokens",
                                (json_int_t)result->usage.output_tokens);

    if (result->usage.uncounted > 0)
        json_object_set_new(receipt, "estimated_requests", json_integer(result->usage.uncounted));
    cv_usage_put_cost(&result->usage, receipt);
    if (result->has_unlisted_changes)
        cv_json_set_text(receipt, "files_changed_note", CV_UNLISTED_CHANGES);
    if (diffstat_of(result)) {
        cv_json_set_text(receipt, "diffstat", diffstat_of(result));
        json_object_set_new(receipt, "committed",
                            shorten(json_object_get(result->worktree, "files")));
    }
    add_leftovers(receipt, result, "uncommitted");
    add_leftovers(receipt, result, "stray_commits");
    if (result->notes->len > 0)
        json_object_set_new(receipt, "notes", list_texts(result->notes));
    return receipt;
}
