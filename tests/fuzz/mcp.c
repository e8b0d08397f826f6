/* What an MCP server sends, in each framing. */
#include <string.h>

#include "core/message.h"
#include "jsonrpc/reader.h"
#include "mcp/headers.h"
#include "mcp/protocol.h"
#include "story.h"
#include "targets.h"
#include "tools/mcp/content.h"
#include "tools/mcp/definition.h"

/* Its defaults stand in for the arguments of a call. */
static void use_mcp_tool(const json_t *definition)
{
    json_t *schema = json_object_get(definition, "inputSchema");
    json_t *defaults = json_object_get(schema, "default");
    CvTool *tool = cv_mcp_tool_new(definition, NULL, (char *[]){NULL});

    if (tool && json_is_object(defaults) && cv_mcp_header_marks_are_valid(schema)) {
        g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(json_t) parameters =
            json_pack("{sO so}", "name", json_object_get(definition, "name"), "arguments",
                      cv_mcp_tool_arguments(tool, defaults));
        g_autoptr(json_t) call = cv_mcp_message(1, "tools/call", parameters, CV_MCP_MODERN_VERSION);

        cv_mcp_add_mirror_headers(headers, call, schema);
        for (guint i = 0; i < headers->len; i++)
            g_assert_null(strpbrk(headers->pdata[i], "\r\n"));
    }
    g_clear_pointer(&tool, cv_mcp_tool_free);
}

static void on_mcp_message(const json_t *message, void *story)
{
    const json_t *result = json_object_get(message, "result");
    const json_t *tools = json_object_get(result, "tools");
    g_autoptr(GArray) images = cv_images_new();
    g_autofree char *content = cv_mcp_read_content(result, images);
    g_autofree char *progress = cv_mcp_progress_text(json_object_get(message, "params"));
    g_autoptr(json_t) parameters = json_object();
    g_autoptr(GError) error = NULL;

    if (json_object_get(message, "id"))
        json_decref(cv_mcp_answer(message));
    cv_mcp_decline_input(result, parameters, NULL);
    cv_mcp_check_reply(message, &error);
    g_string_append_printf(story, "%" G_GINT64_FORMAT " %d %d\n", cv_jsonrpc_reply_id(message),
                           cv_mcp_read_probe(message), error != NULL);
    cv_fuzz_tell(story, content);
    cv_fuzz_tell(story, progress);
    for (size_t i = 0; i < json_array_size(tools); i++)
        use_mcp_tool(json_array_get(tools, i));
}

static void on_mcp_text(const char *text, void *story G_GNUC_UNUSED)
{
    g_assert_nonnull(text);
}

static void read_mcp(const GString *input, size_t size, const void *framing, GString *story)
{
    static const CvJsonRpcReaderHandler handler = {on_mcp_message, on_mcp_text};
    g_autoptr(CvJsonRpcReader) reader = cv_jsonrpc_reader_new(
        *(const CvJsonRpcFraming *)framing, CV_FUZZ_SMALL_LIMIT_BYTES, &handler, story);

    for (size_t at = 0; at < input->len; at += size)
        cv_jsonrpc_reader_feed(reader, input->str + at, MIN(size, input->len - at));
    cv_jsonrpc_reader_finish(reader);
}

void cv_fuzz_mcp(const GString *input)
{
    for (CvJsonRpcFraming framing = 0; framing <= CV_JSONRPC_FRAMING_WHOLE; framing++)
        cv_fuzz_assert_cuts_do_not_matter(read_mcp, input, &framing);
}
