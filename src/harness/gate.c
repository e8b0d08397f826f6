#include "harness/gate.h"

#include "harness/context_files.h"
#include "harness/launch.h"

/* A file that has gone since the CLI read it is judged by its name. */
static const char shared_functions[] =
    "import fs from 'node:fs';\n"
    "import path from 'node:path';\n"
    "\n"
    "const isFolder = (name) => fs.existsSync(name) && fs.statSync(name).isDirectory();\n"
    "const realPath = (name) => (fs.existsSync(name) ? fs.realpathSync(name) : name);\n"
    "\n"
    "async function findHidden(ask, kind, paths) {\n"
    "  const files = [...new Set(paths)].map((name) => [name, realPath(name)]);\n"
    "  const verdicts = files.length > 0 ? await ask({ kind, files }) : [];\n"
    "  return new Set(files.filter((_, i) => verdicts?.[i] !== false).map(([name]) => name));\n"
    "}\n";

char *cv_gate_write(CvLaunch *launch, const char *script, GError **error)
{
    g_autoptr(json_t) names = json_array();

    for (guint i = 0; i < launch->own_names->len; i++)
        json_array_append_new(names, cv_json_text(launch->own_names->pdata[i]));

    g_autofree char *list = cv_json_dump(names);
    g_autofree char *whole =
        g_strconcat(shared_functions, "\nconst ownNames = ", list, ";\n\n", script, NULL);

    /* pi would compile a plain .js file first, which takes it a tenth of a second. */
    return cv_launch_write_file(launch, "gate.mjs", whole, error);
}

static bool is_hidden(const CvHarnessJob *job, bool is_guide, const json_t *file)
{
    CvActionPath path = {(char *)json_string_value(json_array_get(file, 0)),
                         (char *)json_string_value(json_array_get(file, 1))};

    if (!path.spelled || !path.resolved || path.spelled[0] != '/' || path.resolved[0] != '/')
        return true;
    if (is_guide)
        return cv_context_file_hides(job, job->directory, &path);
    return cv_policy_hides(job->policy, "search_files_content", job->directory, path.spelled) ||
           cv_policy_hides(job->policy, "search_files_content", job->directory, path.resolved);
}

json_t *cv_gate_find_hidden(const CvHarnessJob *job, const json_t *question)
{
    const json_t *files = json_object_get(question, "files");
    bool is_guide = cv_json_text_is(question, "kind", "guide");
    json_t *verdicts = json_is_array(files) ? json_array() : NULL;

    for (size_t i = 0; i < json_array_size(files); i++)
        json_array_append_new(verdicts,
                              json_boolean(is_hidden(job, is_guide, json_array_get(files, i))));
    return verdicts;
}
