/* The state of a toolset, as an interface would ask for it. */
#include <glib/gstdio.h>
#include <signal.h>

#include "cli/setup/setup.h"
#include "suite.h"
#include "tools/mcp/pool.h"

/* `sed` is a server with one reply, which suits the handshake and the list alike. */
static const char team[] =
    "agents:\n"
    "  root:\n"
    "    model: openai/gpt-4o\n"
    "    toolsets:\n"
    "    - {type: think}\n"
    "    - type: mcp\n"
    "      command: sed\n"
    "      args: [-unE, 's/.*(\"id\":[0-9]+).*/{\"jsonrpc\":\"2.0\",\\1,\"result\":"
    "{\"protocolVersion\":\"2025-11-25\",\"tools\":[{\"name\":\"probe\"}]}}/p']\n"
    "    - {type: mcp, command: 'false'}\n"
    "    - {type: mcp, command: 'false', lifecycle: {restart: never}}\n";

static void load(CvSetup *setup)
{
    g_autoptr(CvDiagnostics) diagnostics = cv_diagnostics_new();
    g_autofree char *path = NULL;

    g_close(g_file_open_tmp("covey-XXXXXX.yaml", &path, NULL), NULL);
    g_assert_true(g_file_set_contents(path, team, -1, NULL));
    g_setenv("OPENAI_API_KEY", "never sent", TRUE);
    cv_setup_load(setup, path, &(CvFlags){0}, diagnostics);
    cv_setup_prepare(setup, diagnostics);
    g_remove(path);
    g_assert_cmpuint(cv_diagnostics_error_count(diagnostics), ==, 0);
}

static void assert_states(const CvToolbox *toolbox, const CvToolContext *context,
                          const char *expected)
{
    static const char *const names[] = {"idle", "starting", "ready", "restarting", "failed"};
    g_autoptr(GArray) statuses = cv_toolbox_statuses(toolbox, context);
    g_autoptr(GString) seen = g_string_new(NULL);

    for (guint i = 0; i < statuses->len; i++) {
        const CvToolsetStatus *status = &g_array_index(statuses, CvToolsetStatus, i);

        g_string_append_printf(seen, "<%s %zu>", names[status->state], status->tool_count);
    }
    g_assert_cmpstr(seen->str, ==, expected);
}

static void ignore_warning(const char *text G_GNUC_UNUSED, void *user G_GNUC_UNUSED)
{
}

static void on_open(const GError *error, void *loop)
{
    g_assert_no_error((GError *)error);
    uv_stop(loop);
}

static void on_closed(void *pool)
{
    cv_mcp_pool_free(pool);
}

static void test_each_toolset_has_its_own_state(void)
{
    static const CvOpenHandler handler = {ignore_warning, on_open};
    g_auto(CvSetup) setup = {0};
    CvToolContext context = {
        .loop = cv_loop_new(), .sandbox = &cv_no_sandbox, .servers = cv_mcp_pool_new()};
    CvSoon closed;

    load(&setup);
    context.directory = setup.directory;
    context.secrets = setup.secrets;
    assert_states(setup.root->toolbox, &context, "<ready 1><idle 0><idle 0><idle 0>");
    cv_toolbox_open(setup.root->toolbox, &context, &handler, context.loop);
    assert_states(setup.root->toolbox, &context, "<ready 1><starting 0><starting 0><starting 0>");
    uv_run(context.loop, UV_RUN_DEFAULT);
    assert_states(setup.root->toolbox, &context, "<ready 1><ready 1><restarting 0><failed 0>");

    cv_soon_init(&closed, context.loop, on_closed, context.servers);
    cv_mcp_pool_close(context.servers, &closed);
    uv_run(context.loop, UV_RUN_DEFAULT);
    cv_loop_free(context.loop);
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {CV_TEST(each_toolset_has_its_own_state), {0}};

    (void)signal(SIGPIPE, SIG_IGN);
    return cv_run_tests(count, arguments, tests);
}
