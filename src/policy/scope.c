#include "policy/scope.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "policy/glob.h"

const char *const cv_secret_patterns[] = {
    /* Environment files. */
    ".env", ".env.*", ".env-*", ".env_*", "*.env", ".envrc", ".envrc.*", ".envs/*", ".flaskenv",
    ".dev.vars", ".dev.vars.*",
    /* The copies that editors and people make of them. */
    "*.env~", "*.env.bak", "*.env.local", "*.env.old", "*.env.orig", "*.env.swp",
    /* Where other programs keep a project's secrets. */
    "*.tfstate", "*.tfstate.backup", "secrets.toml", "client_secret*.json", "service-account*.json",
    "service_account*.json", "serviceAccount*.json", "*-firebase-adminsdk-*.json",
    /* Private keys and stores of them. */
    "*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.ppk", "id_rsa*",
    "id_dsa*", "id_ecdsa*", "id_ed25519*", ".ssh/*", ".gnupg/*",
    /* Where programs keep their logins. */
    ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".vault-token",
    "credentials.json", ".credentials.json", ".aws/*", ".azure/*", ".kube/config",
    ".docker/config.json", ".cargo/credentials*", ".codex/auth.json", ".pi/agent/auth.json",
    ".local/share/opencode/auth.json", ".config/gh/hosts.yml", ".config/gcloud/*", "*.kubeconfig",
    ".htpasswd", ".my.cnf", ".s3cfg", ".boto", ".claude.json", ".*_history", "proc/*/environ",
    NULL};

static const char *const template_patterns[] = {
    /* .env.example and .env-example. */
    "*[._-]example", "*[._-]sample", "*[._-]template", "*.tmpl", "*.tpl", "*.dist", "*.pub",
    /* These are exact, since such a word elsewhere proves nothing: www.example.com.key is a key. */
    "example.env", "sample.env", "template.env", "*.example.env", "*.sample.env", ".env.example.*",
    ".env.sample.*", "*.example.json", "*.sample.json", NULL};

const char *const cv_protected_names[] = {
    /* git, and the files from which husky, pre-commit and lefthook take its hooks. */
    ".git", ".gitconfig", ".husky", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml",
    "lefthook-local.yml",
    /* The team files that covey finds by itself. */
    "covey.yaml", "covey.yml", "docker-agent.yaml", "docker-agent.yml",
    /* Coding CLIs. */
    ".claude", ".claude.json", ".mcp.json", ".codex", ".opencode", "opencode.json",
    "opencode.jsonc", ".pi", ".gemini", NULL};

void cv_scope_init(CvScope *scope)
{
    *scope = (CvScope){.readable = g_ptr_array_new_with_free_func(g_free),
                       .secret = g_ptr_array_new_with_free_func(g_free),
                       .protected = g_ptr_array_new_with_free_func(g_free)};
}

static void add_copies(GPtrArray *paths, const GPtrArray *more)
{
    for (guint i = 0; i < more->len; i++)
        g_ptr_array_add(paths, g_strdup(more->pdata[i]));
}

void cv_scope_extend(CvScope *scope, const CvScope *other)
{
    cv_text_assign(&scope->project, other->project);
    add_copies(scope->readable, other->readable);
    add_copies(scope->secret, other->secret);
    add_copies(scope->protected, other->protected);
}

void cv_scope_clear(CvScope *scope)
{
    g_free(scope->project);
    g_ptr_array_unref(scope->readable);
    g_ptr_array_unref(scope->secret);
    g_ptr_array_unref(scope->protected);
}

const char *cv_scope_project(const CvScope *scope, const char *directory)
{
    return scope->project ? scope->project : directory;
}

/* A folder that holds the whole project says nothing about the files of the project. */
static bool is_listed(const GPtrArray *roots, const char *project, const char *path)
{
    for (guint i = 0; i < roots->len; i++) {
        if (cv_path_below(roots->pdata[i], path) &&
            !(cv_path_below(roots->pdata[i], project) && cv_path_below(project, path)))
            return true;
    }
    return false;
}

bool cv_scope_is_outside(const CvScope *scope, const char *directory, const char *path)
{
    const char *project = cv_scope_project(scope, directory);

    return !cv_path_below(project, path) && !is_listed(scope->readable, project, path);
}

static bool matches_end(const char *pattern, const char *path, const char *name)
{
    if (!strchr(pattern, '/'))
        return cv_glob_matches(pattern, name);
    for (const char *start = path; start; start = strchr(start, '/')) {
        start += *start == '/';
        if (cv_glob_matches(pattern, start))
            return true;
    }
    return false;
}

static bool matches_any(const char *const *patterns, const char *path)
{
    const char *slash = strrchr(path, '/');

    while (*patterns && !matches_end(*patterns, path, slash ? slash + 1 : path))
        patterns++;
    return *patterns != NULL;
}

/* Here and below, the project's own path is not matched: it may lie in a folder such as .claude. */
bool cv_scope_is_secret(const CvScope *scope, const char *directory, const char *path)
{
    const char *project = cv_scope_project(scope, directory);
    const char *shortest = cv_path_shortest(project, path);

    return is_listed(scope->secret, project, path) ||
           (matches_any(cv_secret_patterns, shortest) && !matches_any(template_patterns, shortest));
}

bool cv_scope_is_protected(const CvScope *scope, const char *directory, const char *path)
{
    const char *project = cv_scope_project(scope, directory);
    g_auto(GStrv) names = g_strsplit(cv_path_shortest(project, path), "/", 0);

    for (char **name = names; *name; name++) {
        if (matches_any(cv_protected_names, *name))
            return true;
    }
    /* A file called HEAD can make git take its folder for a repository, and obey its config. */
    return g_str_has_suffix(path, "/HEAD") || is_listed(scope->protected, project, path);
}

const char *cv_guard_reason(CvGuard guard)
{
    static const char *const reasons[] = {
        [CV_GUARD_NONE] = NULL,
        [CV_GUARD_OUTSIDE] = "It reads outside the project.",
        [CV_GUARD_SECRET] = "It reads a file that may hold secrets.",
        [CV_GUARD_PROTECTED] =
            "It changes the settings or the hooks of git, covey or a coding CLI, "
            "which only a rule that names them allows.",
    };

    return reasons[guard];
}
