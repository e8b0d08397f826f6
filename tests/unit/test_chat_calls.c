/* The ways in which servers that imitate Chat Completions cut tool calls into pieces. */
#include <string.h>

#include "model/apis/chat_calls.h"
#include "suite.h"

/* Each line of `pieces` is "index|id|name|arguments", of which any may be empty, and each line of
 * `expected` is a call as "name arguments". Both have ' for ". */
static void assert_assembles(const char *pieces, const char *expected)
{
    g_autofree char *text = g_strdelimit(g_strdup(pieces), "'", '"');
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) actual = g_string_new(NULL);
    CvChatCalls *calls = cv_chat_calls_new();
    size_t bytes = 0;
    CvReply reply;

    cv_reply_init(&reply, NULL, NULL, NULL);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, "|", 4);
        g_autoptr(json_t) item = json_pack("{ss}", "id", fields[1]);
        g_autoptr(json_t) function =
            json_pack("{ss ss}", "name", fields[2], "arguments", fields[3]);

        if (*fields[0])
            json_object_set_new(item, "index", json_integer(fields[0][0] - '0'));
        cv_chat_calls_add(calls, item, function, &reply);
    }
    for (guint i = 0; i < reply.calls->len; i++) {
        const CvPartialCall *call = reply.calls->pdata[i];

        g_string_append_printf(actual, "%s%s %s", i > 0 ? "\n" : "", call->name ? call->name : "?",
                               call->arguments->str);
        bytes += call->arguments->len;
    }
    g_assert_cmpstr(g_strdelimit(actual->str, "\"", '\''), ==, expected);
    g_assert_cmpuint(reply.bytes, ==, bytes);
    cv_chat_calls_free(calls);
    cv_reply_clear(&reply);
}

#define ONE "f {'n':1}"
#define TWINS "f {'n':1}\nf {'n':2}"
#define TWO "f {'n':1}\ng {'n':2}"

static void test_calls_that_share_an_index_and_have_no_ids_stay_apart(void)
{
    assert_assembles("0||f|{'n':1}\n0||g|{'n':2}", TWO);
    assert_assembles("0||f|{'n':1}\n0||f|{'n':2}", TWINS);
    assert_assembles("||f|{'n':1}\n||f|{'n':2}", TWINS);
    assert_assembles("0||f|{'n':1}\n0||f|{'n':1}", ONE "\n" ONE);
    assert_assembles("0||f|\n0|||{'n':\n0|||1}\n0||f|\n0|||{'n':\n0|||2}", TWINS);
    assert_assembles("0||f|\n0||g|{'n':2}", "f \ng {'n':2}");
    assert_assembles("0||f|{}\n0||f|{'n':2}", "f {}\nf {'n':2}");
    assert_assembles("0||f|{'n':'}\\'}\n0||f|{'}\n0||f|{}", "f {'n':'}\\'}{'}\nf {}");
}

static void test_calls_that_share_an_id_stay_apart(void)
{
    assert_assembles("0|a|f|{'n':1}\n0|a|f|{'n':2}", TWINS);
    assert_assembles("0|a|f|{'n':1}\n1|a|f|{'n':1}", ONE "\n" ONE);
    assert_assembles("0|a|f|\n1|a|f|\n0|a||{'n':1}\n1|a||{'n':2}", TWINS);
    assert_assembles("0|a|f|\n0|||{'n':1}\n0|a|f|\n0|||{'n':2}", TWINS);
}

static void test_an_id_or_an_index_that_changes_with_each_piece_starts_no_call(void)
{
    assert_assembles("0|a|f|\n0|b||{'n':\n0|c||1}\n0|d|g|{'n':2}", TWO);
    assert_assembles("0|a|f|{'n'\n0|b|f|:1}", ONE);
    assert_assembles("0|a|f|\n1|||{'n':\n2|||1}\n3|b|g|\n4|||{'n':2}", TWO);
    assert_assembles("0|a|f|{'n'\n1|a|f|:1}", ONE);
    assert_assembles("0|a|f|{'n':1}\n1|||", ONE);
}

static void test_interleaved_pieces_follow_their_ids(void)
{
    assert_assembles("0|a|f|\n0|b|g|\n0|a||{'n':\n0|b||{'n':2}\n0|a||1}", TWO);
    assert_assembles("|a|f|{'n':\n|b|g|{'n':\n|a||1}\n|b||2}", TWO);
}

static void test_a_name_may_be_repeated_split_or_late(void)
{
    assert_assembles("0|a|f|\n0|a|f|{'n':\n0|a|f|1}\n0|a|f|", ONE);
    assert_assembles("0||f|{'n':\n0||f|{'m':2}\n0||f|}", "f {'n':{'m':2}}");
    assert_assembles("0|a|read_|\n0||file|\n0|||{}", "read_file {}");
    assert_assembles("0|a||\n0|||{'n':1}\n0||f|\n1|b||\n1||g|{'n':2}", TWO);
}

static void test_arguments_that_are_sent_again_count_once(void)
{
    assert_assembles("0|a|f|{'n':\n0|||1}\n0|a|f|{'n': 1}", ONE);
    assert_assembles("0||f|{'n':\n0|||1}\n0||f|{'n':1}", ONE);
    assert_assembles("0|a|f|{'n':1}\n0|a|f|{'n':1}", ONE);
    assert_assembles("0|a|f|{\n0|||{'\n0|||{'n\n0|||{'n'\n0|||{'n':\n0|||{'n':1\n0|||{'n':1}", ONE);
    assert_assembles("0|a|f|{}\n0|||{'n':\n0|||1}", ONE);
    assert_assembles("0|a|f|{'n':1}\n0|||{}", ONE);
}

static void test_nested_objects_are_not_taken_for_repeats(void)
{
    assert_assembles("0|a|f|{'n':\n0|||{'n':1}\n0|||}", "f {'n':{'n':1}}");
    assert_assembles("0|a|f|{'n':\n0|||{'n':\n0|||{'n':\n0|||1}}}", "f {'n':{'n':{'n':1}}}");
    assert_assembles(
        "0|a|f|{'n':\n0|||{'n':\n0|||{'n':\n0|||{'n':\n0|||{'n':\n0|||{'n':\n0|||1}}}}}}",
        "f {'n':{'n':{'n':{'n':{'n':{'n':1}}}}}}");
}

static void test_a_proper_stream_is_unharmed_wherever_it_is_cut(void)
{
    static const char *const samples[] = {"{'n':{'n':1}}", "{'n':{'n':{}},'m':{}}",
                                          "{'n':[{'n':[{}]},{}]}", "{'s':'{}{\\'s\\':}'} "};

    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        const char *text = samples[i];
        int length = (int)strlen(text);
        g_autofree char *expected = g_strconcat("f ", text, "\nf ", text, NULL);

        for (int first = 0; first <= length; first++) {
            for (int second = first; second <= length; second++) {
                g_autofree char *pieces =
                    g_strdup_printf("0|a|f|%.*s\n0|||%.*s\n0|||%s\n1|b|f|%s", first, text,
                                    second - first, text + first, text + second, text);

                assert_assembles(pieces, expected);
            }
        }
    }
}

/* The model is then told that its call is not JSON, which is safer than guessing at a tool. */
static void test_a_second_object_with_no_name_is_not_made_a_call(void)
{
    assert_assembles("0|a|f|{'n':1}\n0|||{'n':2}", "f {'n':1}{'n':2}");
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(calls_that_share_an_index_and_have_no_ids_stay_apart),
        CV_TEST(calls_that_share_an_id_stay_apart),
        CV_TEST(an_id_or_an_index_that_changes_with_each_piece_starts_no_call),
        CV_TEST(interleaved_pieces_follow_their_ids),
        CV_TEST(a_name_may_be_repeated_split_or_late),
        CV_TEST(arguments_that_are_sent_again_count_once),
        CV_TEST(nested_objects_are_not_taken_for_repeats),
        CV_TEST(a_proper_stream_is_unharmed_wherever_it_is_cut),
        CV_TEST(a_second_object_with_no_name_is_not_made_a_call),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
