#include "model/think_tags.h"

#include <string.h>

#define SPACE " \t\r\n"

static const struct {
    const char *opening;
    const char *closing;
    bool may_be_unopened; /* the chat template may write the opening tag */
} pairs[] = {
    {"<think>", "</think>", true},
    {"<seed:think>", "</seed:think>", true},
    {"<mm:think>", "</mm:think>", true},
    {"◁think▷", "◁/think▷", true},
    {"<|channel|>analysis<|message|>", "<|channel|>final<|message|>", true},
    {"<thinking>", "</thinking>", false},
    {"<thought>", "</thought>", false},
    {"<reasoning>", "</reasoning>", false},
    {"[THINK]", "[/THINK]", false},
    {"<|channel>thought", "<channel|>", false},
};

enum {
    /* After this much white space, a tag counts as text. This avoids scanning it repeatedly. */
    MAX_SPACE_BYTES = 256
};

static void move(GString *from, size_t length, GString *to)
{
    g_string_append_len(to, from->str, (gssize)length);
    g_string_erase(from, 0, (gssize)length);
}

/* Returns the length of the longest suffix of `text` that is a prefix of `tag`. */
static size_t overlap(const GString *text, const char *tag)
{
    size_t length = MIN(text->len, strlen(tag));

    while (length > 0 && strncmp(text->str + text->len - length, tag, length) != 0)
        length--;
    return length;
}

/* Returns whether the reasoning has ended. */
static bool read_reasoning(CvThinkTags *tags, GString *reasoning)
{
    GString *rest = tags->undecided;
    const char *end = strstr(rest->str, tags->closing);

    if (!end) {
        move(rest, rest->len - overlap(rest, tags->closing), reasoning);
        return false;
    }
    move(rest, (size_t)(end - rest->str), reasoning);
    g_string_erase(rest, 0, (gssize)strlen(tags->closing));
    tags->closing = NULL;
    return true;
}

/* Returns whether reasoning has begun. */
static bool read_opening(CvThinkTags *tags, GString *text)
{
    GString *rest = tags->undecided;
    bool may_be_tag = false;

    if (tags->has_reasoned)
        g_string_erase(rest, 0, (gssize)strspn(rest->str, SPACE));

    size_t space = strspn(rest->str, SPACE);
    const char *start = rest->str + space;

    for (size_t i = 0; space <= MAX_SPACE_BYTES && i < G_N_ELEMENTS(pairs); i++) {
        if (g_str_has_prefix(start, pairs[i].opening)) {
            g_string_erase(rest, 0, (gssize)(space + strlen(pairs[i].opening)));
            tags->closing = pairs[i].closing;
            tags->has_reasoned = true;
            return true;
        }
        may_be_tag |= g_str_has_prefix(pairs[i].opening, start);
    }
    tags->is_past_tags = !may_be_tag;
    if (tags->is_past_tags)
        move(rest, rest->len, text);
    return false;
}

void cv_think_tags_feed(CvThinkTags *tags, const char *piece, GString *text, GString *reasoning)
{
    if (tags->is_past_tags) {
        g_string_append(text, piece);
        return;
    }
    if (!tags->undecided)
        tags->undecided = g_string_new(NULL);
    g_string_append(tags->undecided, piece);
    while (tags->closing ? read_reasoning(tags, reasoning) : read_opening(tags, text))
        continue;
}

void cv_think_tags_flush(CvThinkTags *tags, GString *text, GString *reasoning)
{
    if (tags->undecided)
        move(tags->undecided, tags->undecided->len, tags->closing ? reasoning : text);
}

void cv_think_tags_clear(CvThinkTags *tags)
{
    if (tags->undecided)
        g_string_free(tags->undecided, TRUE);
    *tags = (CvThinkTags){0};
}

/* Text that only mentions the tag has it in code, in quotes, or after a space in a sentence. */
static bool is_mention(const char *text, const char *tag, const char *after)
{
    size_t backticks = 0;

    for (const char *at = text; at < tag; at++)
        backticks += *at == '`';
    if (backticks % 2 == 1 || (*after && strchr("\"'.,", *after)))
        return true;
    return tag > text && tag[-1] == ' ' && *after == ' ';
}

const char *cv_think_tags_skip_unopened(const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        const char *tag = pairs[i].may_be_unopened ? strstr(text, pairs[i].closing) : NULL;

        if (!tag || g_strstr_len(text, tag - text, pairs[i].opening))
            continue;

        const char *after = tag + strlen(pairs[i].closing);

        if (!is_mention(text, tag, after))
            return after + strspn(after, SPACE);
    }
    return text;
}
