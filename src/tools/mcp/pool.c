#include "tools/mcp/pool.h"

#include "base/path.h"

struct CvMcpPool {
    GHashTable *servers; /* by directory and identity */
    CvSoon step;
    CvSoon *wake;
};

CvMcpPool *cv_mcp_pool_new(void)
{
    CvMcpPool *pool = g_new0(CvMcpPool, 1);

    pool->servers =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)cv_mcp_server_free);
    return pool;
}

/* A remote server is the same from any directory. */
static char *directory_of(const CvToolContext *context, const CvMcpSettings *settings)
{
    if (settings->target.url)
        return g_strdup("/");
    return cv_path_absolute(context->directory, settings->working_directory);
}

static char *key_of(const CvToolContext *context, const CvMcpSettings *settings)
{
    g_autofree char *directory = directory_of(context, settings);

    return g_strconcat(settings->identity, directory, NULL);
}

CvMcpServer *cv_mcp_pool_find(const CvToolContext *context, const CvMcpSettings *settings)
{
    g_autofree char *key = key_of(context, settings);

    return g_hash_table_lookup(context->servers->servers, key);
}

CvMcpServer *cv_mcp_pool_get(const CvToolContext *context, const CvMcpSettings *settings)
{
    CvMcpServer *server = cv_mcp_pool_find(context, settings);

    if (server)
        return server;

    g_autofree char *directory = directory_of(context, settings);

    server = cv_mcp_server_new(context, directory, settings);
    g_hash_table_insert(context->servers->servers, key_of(context, settings), server);
    return server;
}

static gboolean is_closed(void *key G_GNUC_UNUSED, void *server, void *user G_GNUC_UNUSED)
{
    return cv_mcp_server_is_closed(server);
}

static void advance(void *user)
{
    CvMcpPool *pool = user;

    g_hash_table_foreach_remove(pool->servers, is_closed, NULL);
    if (g_hash_table_size(pool->servers) == 0)
        cv_soon_schedule(pool->wake);
}

static void close_server(void *key G_GNUC_UNUSED, void *server, void *step)
{
    cv_mcp_server_close(server, step);
}

void cv_mcp_pool_close(CvMcpPool *pool, CvSoon *wake)
{
    pool->wake = wake;
    cv_soon_init(&pool->step, wake->loop, advance, pool);
    g_hash_table_foreach(pool->servers, close_server, &pool->step);
    cv_soon_schedule(&pool->step);
}

void cv_mcp_pool_free(CvMcpPool *pool)
{
    g_hash_table_unref(pool->servers);
    g_free(pool);
}
