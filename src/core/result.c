#include "core/result.h"

#include "base/text.h"

const char *cv_status_name(CvStatus status)
{
    static const char *const names[CV_STATUS_COUNT] = {
        [CV_STATUS_QUEUED] = "queued",     [CV_STATUS_RUNNING] = "running",
        [CV_STATUS_STOPPING] = "stopping", [CV_STATUS_COMPLETED] = "completed",
        [CV_STATUS_FAILED] = "failed",     [CV_STATUS_STOPPED] = "stopped",
    };

    return names[status];
}

bool cv_status_is_final(CvStatus status)
{
    return status >= CV_STATUS_COMPLETED;
}

char *cv_status_format_counts(const size_t counts[CV_STATUS_COUNT])
{
    GString *text = g_string_new(NULL);

    for (int status = 0; status < CV_STATUS_COUNT; status++) {
        if (counts[status] > 0)
            g_string_append_printf(text, "%s%zu %s", text->len ? ", " : "", counts[status],
                                   cv_status_name(status));
    }
    return g_string_free(text, FALSE);
}

CvDenial *cv_denial_new(void)
{
    return g_rc_box_new0(CvDenial);
}

CvDenial *cv_denial_ref(CvDenial *denial)
{
    return g_rc_box_acquire(denial);
}

static void clear_denial(void *data)
{
    CvDenial *denial = data;

    g_free(denial->tool);
    g_free(denial->arguments);
    g_free(denial->cause);
    g_free(denial->flags);
}

void cv_denial_unref(CvDenial *denial)
{
    g_rc_box_release_full(denial, clear_denial);
}

json_t *cv_denial_to_json(const CvDenial *denial)
{
    return json_pack("{so so}", "tool", cv_json_text(denial->tool), "arguments",
                     cv_json_object_or_empty(denial->arguments));
}

CvResult *cv_result_new(void)
{
    CvResult *result = g_rc_box_new0(CvResult);

    result->denials = g_ptr_array_new_with_free_func((GDestroyNotify)cv_denial_unref);
    result->changed_files = g_ptr_array_new_with_free_func(g_free);
    result->notes = g_ptr_array_new_with_free_func(g_free);
    return result;
}

CvResult *cv_result_without_output(const CvResult *result)
{
    CvResult *copy = (g_rc_box_dup)(sizeof *result, result);

    copy->output = NULL;
    copy->error = result->error ? g_error_copy(result->error) : NULL;
    g_ptr_array_ref(copy->denials);
    g_ptr_array_ref(copy->changed_files);
    g_ptr_array_ref(copy->notes);
    json_incref(copy->worktree);
    return copy;
}

CvResult *cv_result_ref(CvResult *result)
{
    return g_rc_box_acquire(result);
}

static void clear_result(void *data)
{
    CvResult *result = data;

    g_free(result->output);
    g_clear_error(&result->error);
    g_ptr_array_unref(result->denials);
    g_ptr_array_unref(result->changed_files);
    g_ptr_array_unref(result->notes);
    json_decref(result->worktree);
}

void cv_result_unref(CvResult *result)
{
    g_rc_box_release_full(result, clear_result);
}

void cv_result_inherit_receipt(CvResult *result, const CvResult *earlier)
{
    result->has_unlisted_changes |= earlier->has_unlisted_changes;
    for (guint i = 0; i < earlier->denials->len; i++)
        g_ptr_array_add(result->denials, cv_denial_ref(earlier->denials->pdata[i]));
    for (guint i = 0; i < earlier->changed_files->len; i++)
        g_ptr_array_add(result->changed_files, g_strdup(earlier->changed_files->pdata[i]));
}

bool cv_result_has_answer(const CvResult *result)
{
    return result && result->status == CV_STATUS_COMPLETED && !cv_text_is_blank(result->output);
}

bool cv_result_lacks_answer(const CvResult *result)
{
    for (guint i = 0; i < result->notes->len; i++) {
        if (g_str_has_prefix(result->notes->pdata[i], CV_NOTE_NO_ANSWER))
            return true;
    }
    return false;
}

const char *cv_result_limit(const CvResult *result)
{
    CvErrorCode code = result->error ? cv_error_code_of(result->error) : CV_ERROR_FAILED;

    return cv_error_code_is_limit(code) ? cv_error_code_name(code) : NULL;
}
