#include "model/thinking.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    int64_t tokens;
} levels[] = {
    [CV_EFFORT_ADAPTIVE] = {"adaptive", 16384}, [CV_EFFORT_NONE] = {"none", 0},
    [CV_EFFORT_MINIMAL] = {"minimal", 1024},    [CV_EFFORT_LOW] = {"low", 2048},
    [CV_EFFORT_MEDIUM] = {"medium", 8192},      [CV_EFFORT_HIGH] = {"high", 16384},
    [CV_EFFORT_XHIGH] = {"xhigh", 24576},       [CV_EFFORT_MAX] = {"max", 24576},
};

static CvThinking from_level(CvEffort effort)
{
    return (CvThinking){.effort = effort, .tokens = levels[effort].tokens};
}

/* Picks the lowest level that covers `tokens`, up to "high": not every model has higher ones. */
static CvThinking from_tokens(int64_t tokens)
{
    CvEffort effort = CV_EFFORT_NONE;

    while (effort < CV_EFFORT_HIGH && levels[effort].tokens < tokens)
        effort++;
    return (CvThinking){.effort = effort, .tokens = tokens, .is_in_tokens = true};
}

static CvEffort find_level(const char *text)
{
    static const char prefix[] = "adaptive/";
    g_autofree char *word = g_ascii_strdown(text ? text : "", -1);
    const char *name = g_str_has_prefix(word, prefix) ? word + strlen(prefix) : word;

    for (CvEffort effort = CV_EFFORT_ADAPTIVE; effort <= CV_EFFORT_MAX; effort++) {
        if (strcmp(name, levels[effort].name) == 0)
            return effort;
    }
    return CV_EFFORT_UNSET;
}

CvThinking cv_thinking_read(const CvNode *node, CvDiagnostics *diagnostics)
{
    CvEffort level = find_level(cv_node_text(node));
    double number = 0;

    if (!node || level != CV_EFFORT_UNSET)
        return from_level(level);
    if (cv_node_to_number(node, &number) && floor(number) == number && number >= -1 &&
        number <= 1e9)
        return number < 0 ? from_level(CV_EFFORT_ADAPTIVE) : from_tokens((int64_t)number);
    cv_report_error(diagnostics, node->position,
                    "'thinking_budget' must be a number of tokens, or one of: none, minimal, low, "
                    "medium, high, xhigh, max, adaptive");
    return from_level(CV_EFFORT_UNSET);
}

const char *cv_effort_name(CvEffort effort)
{
    return levels[effort].name;
}
