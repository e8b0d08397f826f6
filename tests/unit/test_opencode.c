/* The opencode driver: its events, and the rules that it is given. Nothing here runs opencode. */
#include <glib/gstdio.h>
#include <unistd.h>

#include "harness/launch.h"
#include "harness/opencode_rules.h"
#include "harness/opencode_shell.h"
#include "replay.h"
#include "suite.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define STEP_START "{\"type\":\"step_start\"}\n"
#define STEP_FINISH(reason) "{\"type\":\"step_finish\",\"part\":{\"reason\":\"" reason "\"}}\n"
#define OVERFLOW "{\"type\":\"error\",\"error\":{\"name\":\"ContextOverflowError\"}}\n"

static const char nothing[] = "{\"**\":\"deny\"}";
static const char everything[] = "{\"**\":\"allow\"}";

static void test_recordings_parse_at_any_split(void)
{
    cv_assert_replay(&cv_driver_opencode, "opencode-text.jsonl",
                     "message Hello from the mock.\ncompleted\ntokens 1150 10");
    cv_assert_replay(&cv_driver_opencode, "opencode-tool.jsonl",
                     "message Reading the file.\ncall shell cat README.md\nresult\n"
                     "call write_file /project/out.txt\nresult\n"
                     "message Wrote out.txt.\ncompleted\ntokens 6900 60");
    cv_assert_replay(&cv_driver_opencode, "opencode-denied.jsonl",
                     "call write_file /project/out.txt\ndenial write_file /project/out.txt\n"
                     "result error\ncall shell touch made.txt\ndenial shell touch made.txt\n"
                     "result error\nmessage I was not allowed to write.\ncompleted\n"
                     "tokens 6900 60");
    cv_assert_replay(&cv_driver_opencode, "opencode-api-error.jsonl",
                     "failed HTTP 401: mock authentication_error\ntokens 0 0");
}

static void assert_story(const char *stream, const char *expected)
{
    g_autofree char *story = cv_replay(&cv_driver_opencode, stream, 1);

    g_assert_cmpstr(story, ==, expected);
}

static void test_only_a_last_step_that_stops_completes(void)
{
    assert_story(STEP_START STEP_FINISH("tool-calls"), "tokens 0 0");
    assert_story(STEP_START STEP_FINISH("stop") STEP_START, "tokens 0 0");
    assert_story(STEP_START STEP_FINISH("length"),
                 "failed the reply was cut off at the model's output limit\ntokens 0 0");
    assert_story(STEP_START STEP_FINISH("stop") OVERFLOW,
                 "failed ContextOverflowError\ntokens 0 0");
    assert_story(OVERFLOW STEP_START STEP_FINISH("stop"), "completed\ntokens 0 0");
}

static CvNews *first_news(const char *line, CvNewsType type)
{
    const char *log = "timestamp=0 level=INFO message=stream providerID=mine modelID=small\n";
    CvSecrets *secrets = cv_secrets_new();
    CvHarnessJob job = {.message = "Do the task."};
    CvDialogue *dialogue = cv_dialogue_new(&cv_driver_opencode, &job, secrets);

    cv_dialogue_feed_errors(dialogue, log, strlen(log));
    cv_dialogue_feed(dialogue, line, strlen(line));
    cv_dialogue_end(dialogue);

    CvNews *news = cv_dialogue_take_news(dialogue);

    g_assert_nonnull(news);
    g_assert_cmpint(news->type, ==, type);
    cv_dialogue_free(dialogue);
    cv_secrets_free(secrets);
    return news;
}

static void test_reasoning_is_output_and_a_cost_of_zero_is_unknown(void)
{
    g_autoptr(CvNews) news = first_news("{\"type\":\"step_finish\",\"part\":{\"cost\":0,"
                                        "\"tokens\":{\"input\":100,\"output\":7,\"reasoning\":5}}}",
                                        CV_NEWS_USAGE);

    g_assert_false(news->meter.has_cost);
    g_assert_cmpstr(news->meter.provider, ==, "mine");
    g_assert_cmpstr(news->meter.model, ==, "small");
    g_assert_cmpint(news->meter.total.output_tokens, ==, 12);
    g_assert_cmpint(news->meter.context.tokens, ==, 112);
}

static void test_a_patch_writes_each_of_its_paths(void)
{
    g_autoptr(CvNews) news = first_news(
        "{\"type\":\"tool_use\",\"part\":{\"tool\":\"apply_patch\",\"state\":{\"input\":{"
        "\"patchText\":\"*** Update File: a\\n*** Move to: b c\\r\\n+*** Add File: d\\n\"}}}}",
        CV_NEWS_CALL);
    g_autofree char *calls = cv_json_dump(news->calls);

    g_assert_cmpstr(calls, ==,
                    "[{\"tool\":\"write_file\",\"arguments\":{\"path\":\"a\"}},"
                    "{\"tool\":\"write_file\",\"arguments\":{\"path\":\"b c\"}}]");
}

/* Zeroed members mean the strict mode, no rules, and "/no/project", which is no git checkout. */
typedef struct {
    CvSafety safety;
    const char *allow, *ask, *deny;
    const char *model;
    const char *directory;
    bool is_readonly;
} Setting;

/* Returns the patterns of one permission and then the notes, a line each; or the refusal. */
static char *translate(Setting setting, const char *permission)
{
    const char *directory = setting.directory ? setting.directory : "/no/project";
    const char *texts[] = {setting.allow, setting.ask, setting.deny};
    CvPolicy *policy = cv_policy_new(setting.safety);
    CvHarnessJob job = {.model = setting.model ? setting.model : "anthropic/claude",
                        .directory = directory,
                        .policy = policy,
                        .is_readonly = setting.is_readonly};
    g_autoptr(CvLaunch) launch = cv_launch_new("opencode", directory);
    g_autoptr(GError) error = NULL;

    for (CvVerdict verdict = CV_VERDICT_ALLOW; verdict <= CV_VERDICT_DENY; verdict++) {
        if (texts[verdict])
            cv_policy_add(policy, verdict, cv_rule_parse(texts[verdict], directory, NULL));
    }

    g_autoptr(json_t) rules = cv_opencode_translate_rules(&job, launch, &error);
    GString *outcome = g_string_new(error ? error->message : "");

    if (rules)
        cv_json_append(outcome, json_object_get(rules, permission));
    for (guint i = 0; i < launch->notes->len; i++)
        g_string_append_printf(outcome, "\n%s", (char *)launch->notes->pdata[i]);
    cv_policy_free(policy);
    return g_string_free(outcome, FALSE);
}

/* `note` is a part of the only note, or NULL if there must be none. */
static void assert_translation(Setting setting, const char *permission, const char *patterns,
                               const char *note)
{
    g_autofree char *outcome = translate(setting, permission);
    g_auto(GStrv) lines = g_strsplit(outcome, "\n", 0);

    g_assert_cmpstr(lines[0], ==, patterns);
    g_assert_cmpuint(g_strv_length(lines), ==, note ? 2 : 1);
    if (note && !strstr(lines[1], note))
        g_error("the note is: %s", lines[1]);
}

static void test_the_mode_decides_where_no_rule_does(void)
{
    assert_translation((Setting){.safety = CV_SAFETY_DEFAULT}, "grep", everything, NULL);
    assert_translation((Setting){.safety = CV_SAFETY_STRICT}, "grep", nothing, NULL);
    assert_translation((Setting){.safety = CV_SAFETY_DEFAULT}, "bash", nothing, NULL);
    assert_translation((Setting){.safety = CV_SAFETY_BALANCED}, "bash", everything, NULL);
    assert_translation((Setting){.safety = CV_SAFETY_BALANCED}, "edit", nothing, NULL);
    assert_translation((Setting){.safety = CV_SAFETY_BALANCED}, "webfetch", nothing, NULL);
    assert_translation((Setting){CV_SAFETY_AUTONOMOUS, .ask = "*"}, "edit", everything, NULL);
}

static void test_a_read_only_agent_only_reads(void)
{
    Setting setting = {CV_SAFETY_AUTONOMOUS, .allow = "*", .is_readonly = true};

    assert_translation(setting, "glob", everything, NULL);
    for (const char *const *permission = LIST("bash", "edit", "webfetch"); *permission;
         permission++)
        assert_translation(setting, *permission, nothing, NULL);
}

static void test_rules_for_whole_tools(void)
{
    assert_translation((Setting){.allow = "WRITE_*"}, "edit", everything, NULL);
    assert_translation((Setting){.allow = "write_file:path=*"}, "edit", everything, NULL);
    assert_translation((Setting){.allow = "edit_file"}, "edit", nothing, "not passed on");
    assert_translation((Setting){.allow = "*", .deny = "shell"}, "bash", nothing, NULL);
    assert_translation((Setting){.allow = "*", .deny = "write_file"}, "edit", nothing, NULL);
    assert_translation((Setting){.allow = "*", .deny = "edit_file"}, "edit", nothing,
                       "holds for all of write_file");
    assert_translation((Setting){CV_SAFETY_DEFAULT, .ask = "directory_tree:path=a"}, "glob",
                       nothing, "holds for all of directory_tree");
}

static void test_paths_are_spelled_from_the_root(void)
{
    assert_translation((Setting){.allow = "write_file:path=out/*.md"}, "edit",
                       "{\"**\":\"deny\",\"no/project/out/*.md\":\"allow\"}", NULL);
    assert_translation((Setting){.allow = "write_file:path=../a\\[1]"}, "edit",
                       "{\"**\":\"deny\",\"no/a[1]\":\"allow\"}", NULL);
}

static void test_an_allow_rule_that_would_be_wider_is_left_out(void)
{
    for (const char *const *rule =
             LIST("write_file:path=a[bc]", "write_file:path=a\\*", "write_file:path=a *",
                  "write_file:path=a/../b", "write_file:content=x", "write_file:path=a:content=x");
         *rule; rule++)
        assert_translation((Setting){.allow = *rule}, "edit", nothing, "not passed on");
    assert_translation((Setting){.allow = "write_file:path=a/*", .model = "openai/gpt-5"}, "edit",
                       nothing, "can move a file");
}

static void test_a_checkout_is_the_root_and_its_links_count(void)
{
    g_autofree char *made = g_dir_make_tmp(NULL, NULL);
    g_autofree char *directory = realpath(made, NULL);
    g_autofree char *link = g_build_filename(directory, "link.md", NULL);
    Setting setting = {.allow = "write_file:path=*.md", .directory = directory};

    g_assert_true(g_spawn_sync(directory, (char **)LIST("git", "init", "-q"), NULL,
                               G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL));
    g_assert_no_errno(symlink("other.md", link));
    assert_translation(setting, "edit", "{\"**\":\"deny\",\"*.md\":\"allow\",\"../*\":\"deny\"}",
                       NULL);
    g_assert_no_errno(g_remove(link));
    g_assert_no_errno(symlink("main.c", link));
    assert_translation(setting, "edit", nothing, "follow the link");
    setting.allow = "write_file:path=link.md";
    assert_translation(setting, "edit", nothing, "really leads to");
    setting.allow = "write_file:path=../*";
    assert_translation(setting, "edit", nothing, "from above the git checkout");
    g_assert_true(g_spawn_sync(NULL, (char **)LIST("rm", "-r", directory), NULL,
                               G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL));
}

static void test_a_deny_rule_that_cannot_hold_refuses_the_job(void)
{
    for (const char *const *rule = LIST("read_file:path=.env", "edit_file:path=a", "*:paths=a",
                                        "fetch:urls=http://a/*", "shell:timeout=9");
         *rule; rule++) {
        g_autofree char *outcome = translate((Setting){.allow = "*", .deny = *rule}, "edit");

        g_assert_true(g_str_has_prefix(outcome, "opencode cannot enforce the deny rule"));
    }
    assert_translation((Setting){.deny = "write_file:path=a"}, "edit", nothing, NULL);
    assert_translation((Setting){.allow = "*", .deny = "*:cmd=rm *"}, "edit", everything, NULL);
}

/* If the line were allowed, it would replace this process and fail the suite. */
static void test_its_shell_judges_a_worktree_as_the_checkout(void)
{
    g_autofree char *present = realpath(".", NULL);
    g_autofree char *copies = g_path_get_dirname(present);
    CvPolicy *policy = cv_policy_new(CV_SAFETY_AUTONOMOUS);
    CvHarnessJob job = {.directory = present, .policy = policy};
    g_autoptr(CvLaunch) launch = cv_launch_new("opencode", present);

    cv_policy_add(policy, CV_VERDICT_DENY, cv_rule_parse("shell:cwd=/no/project", "/", NULL));
    cv_policy_set_mirror(policy, copies, "/no/project");
    g_free(cv_opencode_shell_prepare(&job, launch));
    g_setenv("COVEY_OPENCODE_RULES", g_environ_getenv(launch->environment, "COVEY_OPENCODE_RULES"),
             TRUE);
    g_assert_cmpint(cv_opencode_shell_run("exit 1"), ==, 126);
    cv_policy_free(policy);
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(recordings_parse_at_any_split),
        CV_TEST(only_a_last_step_that_stops_completes),
        CV_TEST(reasoning_is_output_and_a_cost_of_zero_is_unknown),
        CV_TEST(a_patch_writes_each_of_its_paths),
        CV_TEST(the_mode_decides_where_no_rule_does),
        CV_TEST(a_read_only_agent_only_reads),
        CV_TEST(rules_for_whole_tools),
        CV_TEST(paths_are_spelled_from_the_root),
        CV_TEST(an_allow_rule_that_would_be_wider_is_left_out),
        CV_TEST(a_checkout_is_the_root_and_its_links_count),
        CV_TEST(a_deny_rule_that_cannot_hold_refuses_the_job),
        CV_TEST(its_shell_judges_a_worktree_as_the_checkout),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
