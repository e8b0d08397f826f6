#include "remote/worker/context.h"

void cv_worker_context_log(const CvWorkerContext *context, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *masked = cv_secrets_mask(context->services.tools.secrets, text);

    va_end(arguments);
    context->log(masked);
}
