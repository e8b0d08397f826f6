/* The rule engine. Nothing here runs a command. */
#include "policy/glob.h"
#include "policy/policy.h"
#include "policy/safe_commands.h"
#include "suite.h"

static const char directory[] = "/no/such/project";

static CvPolicy *policy_with(CvSafety safety, CvVerdict verdict, const char *const *rules)
{
    CvPolicy *policy = cv_policy_new(safety);

    for (; *rules; rules++)
        cv_policy_add(policy, verdict, cv_rule_parse(*rules, directory, NULL));
    return policy;
}

static void assert_lines(const CvPolicy *policy, const char *const *lines, CvVerdict expected)
{
    for (; *lines; lines++) {
        g_autoptr(json_t) arguments = json_pack("{ss}", "cmd", *lines);
        CvAction action = {"shell", CV_ACCESS_SHELL, arguments, directory, .path_key = "cwd"};

        if (cv_policy_decide(policy, &action).verdict != expected)
            g_error("wrong verdict for: %s", *lines);
    }
}

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static void test_globs(void)
{
    g_assert_true(cv_glob_matches("a*Z", "A/b c\nz"));
    g_assert_true(cv_glob_matches("?[a-c][^x]\\*", "한By*"));
    g_assert_false(cv_glob_matches("a", "ab"));
    g_assert_false(cv_glob_matches("\\*", "a"));
    g_assert_false(cv_glob_matches("\\?", "a"));
    g_assert_false(
        cv_glob_matches("*a*a*a*a*a*a*a*a*a*a*b", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"));
}

static void test_a_rule_that_cannot_match_is_refused(void)
{
    for (const char *const *rule = LIST("", "shell:ls*", "Bash(ls)", "shell:cmd=[a", ":cmd=x");
         *rule; rule++)
        g_assert_null(cv_rule_parse(*rule, directory, NULL));
}

static void test_allow_covers_a_line_of_allowed_commands(void)
{
    CvPolicy *policy = policy_with(CV_SAFETY_DEFAULT, CV_VERDICT_ALLOW,
                                   LIST("shell:cmd=ls*", "shell:command=echo *",
                                        "shell:cmd=curl http://x/*", "shell:cmd=date > now"));

    assert_lines(policy,
                 LIST("ls", " ls  -l ;", "ls && echo a | ls\nls", "echo 'a; rm $(b) > c'",
                      "echo \"a; b\" \\; $HOME ${HOME}", "ls 2>&1 >/dev/null", "ls # it's; rm x",
                      "ls \\\n -l", "curl http://x/a", "date > now", "ls ..", "ls >&/dev/null",
                      "echo $A:/b $A:$B $? ${A}>/dev/null", "echo \"a$\" a$"),
                 CV_VERDICT_ALLOW);
    cv_policy_free(policy);
}

static void test_nothing_slips_past_an_allow_rule(void)
{
    CvPolicy *policy = policy_with(CV_SAFETY_DEFAULT, CV_VERDICT_ALLOW,
                                   LIST("shell:cmd=ls*", "shell:cmd=cat docs/*"));

    assert_lines(policy,
                 LIST("ls; x", "ls && x", "ls || x", "ls | x", "ls & x", "ls\nx", "ls $(ls)",
                      "ls `ls`", "ls \"$(ls)\"", "ls > f", "ls >> f", "ls 2> f", "ls &> f",
                      "ls >& f", "ls >| f", "ls < f", "ls <> f", "ls <(ls)", "ls <<E\nE", "(ls)",
                      "ls # it's\nx #'", "ls a#b; x", "ls '\\'; x #'", "ls \\\"; x \\\"",
                      "ls $'\\''", "ls ${a:=b}", "ls $[1]", "ls \"$\\\n(x)\"", "ls 'open", "A=1 ls",
                      "cat docs/../f", "cat docs/'..'/f", "", "# ls"),
                 CV_VERDICT_ASK);
    cv_policy_free(policy);
}

static void test_deny_finds_a_command_anywhere_in_a_line(void)
{
    CvPolicy *policy = policy_with(CV_SAFETY_AUTONOMOUS, CV_VERDICT_DENY, LIST("shell:cmd=rm *"));

    assert_lines(policy,
                 LIST("rm x", "a; rm x", "a && rm x", "a | rm x", "a\nrm x", "a $(rm x)",
                      "a \"`rm x`\"", "(rm x)", "{ rm x; }", "if a; then rm x; fi", "a <(rm x)",
                      "\\rm x", "r''m\tx", "/bin/rm x", "A=1 rm x", ">f rm x", "sudo -u a rm x",
                      "a | xargs rm -f", "find . -exec rm {} +", "sh -c 'a; rm x'", "eval rm x",
                      "cat <<E\nit's\nE\nrm x", "a # it's\nrm x", "r\\\nm x",
                      "case a in a) rm x;; esac"),
                 CV_VERDICT_DENY);
    assert_lines(policy, LIST("echo rm x", "git rm x", "echo 'a; rm x'", "rmdir x"),
                 CV_VERDICT_ALLOW);
    cv_policy_free(policy);
}

static void test_deny_refuses_a_shell_only_if_its_script_comes_from_a_pipe(void)
{
    CvPolicy *policy = policy_with(CV_SAFETY_AUTONOMOUS, CV_VERDICT_DENY, LIST("shell:cmd=rm *"));

    assert_lines(policy,
                 LIST("a | sh", "a | sudo -u b bash", "a |& zsh -x", "a | sh -xs b",
                      "a | bash --norc +O extglob", "a | A=$(b) sh -", "a | (cd b && bash -e)",
                      "a | { cd b; sudo bash; }", "a | if b; then sh -x; fi", "a | bash /dev/fd/0",
                      "a | sudo env A=b nice -n 5 sh", "a | flock b sh"),
                 CV_VERDICT_DENY);
    assert_lines(policy,
                 LIST("a | sh script -s", "a | sh -ec cat", "a | bash --posix script",
                      "a || bash --version", "a | b; command -v bash", "a | xargs grep -l bash",
                      "yes | sudo apt-get install zsh", "ps aux | sudo grep bash"),
                 CV_VERDICT_ALLOW);
    cv_policy_free(policy);
}

static void test_a_line_too_deep_to_read_is_denied(void)
{
    CvPolicy *policy = policy_with(CV_SAFETY_AUTONOMOUS, CV_VERDICT_DENY, LIST("shell:cmd=rm *"));
    g_autofree char *parentheses = g_strnfill(100000, '(');

    assert_lines(policy, LIST(parentheses), CV_VERDICT_DENY);
    cv_policy_free(policy);
}

static void test_the_safe_list_only_reads(void)
{
    for (const char *const *line = LIST("ls *.c", "git log -3", "find . -name '*.c'"); *line;
         line++)
        g_assert_true(cv_shell_line_is_safe(*line));
    for (const char *const *line = LIST("ls | wc", "git push", "git", "git diff --output=f",
                                        "find . -delete", "find . -{delete,ls}", "./ls", "");
         *line; line++)
        g_assert_false(cv_shell_line_is_safe(*line));
}

static CvVerdict judge_write(const CvPolicy *policy, const char *spelled, const char *resolved)
{
    CvActionPath path = {(char *)spelled, (char *)resolved};
    CvAction action = {"write_file", CV_ACCESS_WRITE, NULL,           directory,
                       "path",       &path,           .path_count = 1};

    return cv_policy_decide(policy, &action).verdict;
}

static void test_path_rules_go_by_where_a_path_leads(void)
{
    CvPolicy *policy = policy_with(CV_SAFETY_DEFAULT, CV_VERDICT_ALLOW,
                                   LIST("write_file:path=out/*", "*:path=../other/*"));
    const char *inside = "/no/such/project/out/a";

    g_assert_cmpint(judge_write(policy, inside, inside), ==, CV_VERDICT_ALLOW);
    g_assert_cmpint(judge_write(policy, inside, "/no/such/other/a"), ==, CV_VERDICT_ALLOW);
    g_assert_cmpint(judge_write(policy, inside, "/elsewhere/out/a"), ==, CV_VERDICT_ASK);
    cv_policy_add(policy, CV_VERDICT_DENY, cv_rule_parse("*:path=./out/a", directory, NULL));
    g_assert_cmpint(judge_write(policy, inside, "/no/such/other/a"), ==, CV_VERDICT_DENY);
    cv_policy_free(policy);
}

static void test_a_suggested_rule_allows_just_that_line(void)
{
    const char *line = "printf '[a]*\\n' x:y=1 > $(b)";
    g_autoptr(json_t) arguments = json_pack("{ss}", "cmd", line);
    CvAction action = {"shell", CV_ACCESS_SHELL, arguments, directory, .path_key = "cwd"};
    g_autofree char *rule = cv_rule_suggest(&action);
    CvPolicy *policy = policy_with(CV_SAFETY_DEFAULT, CV_VERDICT_ALLOW, LIST(rule));

    assert_lines(policy, LIST(line), CV_VERDICT_ALLOW);
    assert_lines(policy, LIST("printf 'a\\n' x:y=1 > $(b)"), CV_VERDICT_ASK);
    cv_policy_free(policy);
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(globs),
        CV_TEST(a_rule_that_cannot_match_is_refused),
        CV_TEST(allow_covers_a_line_of_allowed_commands),
        CV_TEST(nothing_slips_past_an_allow_rule),
        CV_TEST(deny_finds_a_command_anywhere_in_a_line),
        CV_TEST(deny_refuses_a_shell_only_if_its_script_comes_from_a_pipe),
        CV_TEST(a_line_too_deep_to_read_is_denied),
        CV_TEST(the_safe_list_only_reads),
        CV_TEST(path_rules_go_by_where_a_path_leads),
        CV_TEST(a_suggested_rule_allows_just_that_line),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
