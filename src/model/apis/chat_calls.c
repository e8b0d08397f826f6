#include "model/apis/chat_calls.h"

#include <string.h>

enum {
    NO_INDEX = -1,
    /* After this many pieces that each repeat the last, the repetition is taken as deliberate. */
    MAX_DOUBTFUL_REPEATS = 4,
};

/* Follows the brackets of JSON text as it grows. */
typedef struct {
    size_t scanned;
    size_t depth;
    bool is_in_string;
    bool is_escaped;
    bool has_closed;
} Nesting;

typedef struct {
    CvPartialCall *call;
    Nesting nesting;
    size_t pieces;     /* of its arguments */
    bool is_announced; /* its name was repeated after its end, so another call may follow */
    /* The length of the arguments before each piece that repeated and replaced them. */
    size_t replaced[MAX_DOUBTFUL_REPEATS];
    size_t repeats;
} Draft;

struct CvChatCalls {
    GPtrArray *drafts;
    GHashTable *by_index; /* NO_INDEX maps to the draft of the last piece */
    GHashTable *by_id;
};

/* A member that is missing or empty is NULL, apart from `arguments`, which is then "". */
typedef struct {
    int index;
    const char *id;
    const char *name;
    const char *arguments;
} Piece;

CvChatCalls *cv_chat_calls_new(void)
{
    CvChatCalls *calls = g_new(CvChatCalls, 1);

    *calls = (CvChatCalls){g_ptr_array_new_with_free_func(g_free), g_hash_table_new(NULL, NULL),
                           g_hash_table_new(g_str_hash, g_str_equal)};
    return calls;
}

static void scan(Nesting *nesting, char byte)
{
    if (nesting->is_escaped)
        nesting->is_escaped = false;
    else if (byte == '"')
        nesting->is_in_string = !nesting->is_in_string;
    else if (nesting->is_in_string)
        nesting->is_escaped = byte == '\\';
    else if (byte == '{')
        nesting->depth++;
    else if (byte == '}' && nesting->depth > 0)
        nesting->has_closed |= --nesting->depth == 0;
}

static bool is_whole(Draft *draft)
{
    const GString *arguments = draft->call->arguments;

    while (draft->nesting.scanned < arguments->len)
        scan(&draft->nesting, arguments->str[draft->nesting.scanned++]);
    return draft->nesting.has_closed;
}

static bool is_open(Draft *draft)
{
    return draft->call->arguments->len > 0 && !is_whole(draft);
}

static bool opens_object(const char *text)
{
    return text[strspn(text, " \t\r\n")] == '{';
}

static bool is_same_json(const char *left, const char *right)
{
    g_autoptr(json_t) first = cv_json_parse(left, strlen(left), NULL);
    g_autoptr(json_t) second = first ? cv_json_parse(right, strlen(right), NULL) : NULL;

    return json_equal(first, second);
}

static bool is_json(const GString *text)
{
    g_autoptr(json_t) value = cv_json_parse(text->str, text->len, NULL);

    return value != NULL;
}

static bool is_placeholder(const char *arguments)
{
    return strcmp(arguments, "{}") == 0;
}

/* Whether the piece starts a second call of the same tool. `draft` must be complete, and the piece
 * must not have a different ID or name. */
static bool starts_second_call(Draft *draft, const Piece *piece)
{
    const char *arguments = draft->call->arguments->str;

    if (!opens_object(piece->arguments)) {
        draft->is_announced |= piece->name != NULL;
        return false;
    }
    if (draft->is_announced)
        return true;
    if (!piece->name || (piece->id && is_placeholder(arguments)))
        return false;
    /* A call that came in pieces, or that has an ID, may be sent once more as a whole. */
    return !((piece->id || draft->pieces > 1) && is_same_json(piece->arguments, arguments));
}

static bool starts_a_call(Draft *draft, const Piece *piece, bool has_new_index)
{
    const CvPartialCall *call = draft->call;
    bool has_same_id = piece->id && g_strcmp0(piece->id, call->id) == 0;
    bool has_other_id = piece->id && call->id && !has_same_id;
    bool has_other_name = piece->name && call->name && strcmp(piece->name, call->name) != 0;
    bool has_begun = call->arguments->len > 0;

    /* A name may come in parts, after the ID and ahead of the arguments. */
    if (has_other_name)
        return has_begun || has_new_index || has_other_id || !call->id;
    if (is_whole(draft))
        return has_other_id || (has_new_index && (piece->name || !has_same_id)) ||
               starts_second_call(draft, piece);
    if (!has_new_index && !has_other_id)
        return false;
    /* Some servers change the index or the ID with each piece of the arguments. */
    if (!*piece->arguments)
        return piece->name || !has_same_id;
    return piece->name && !has_same_id && (!is_open(draft) || opens_object(piece->arguments));
}

static Draft *find_draft(CvChatCalls *calls, const Piece *piece, CvReply *reply)
{
    Draft *at_index = g_hash_table_lookup(calls->by_index, GINT_TO_POINTER(piece->index));
    Draft *with_id = piece->id ? g_hash_table_lookup(calls->by_id, piece->id) : NULL;
    Draft *draft = at_index;

    if (with_id && !(at_index && g_strcmp0(at_index->call->id, piece->id) == 0))
        draft = with_id;
    else if (!at_index)
        draft = g_hash_table_lookup(calls->by_index, GINT_TO_POINTER(NO_INDEX));
    if (!draft || starts_a_call(draft, piece, !at_index)) {
        const Draft *earlier = draft;

        draft = g_new0(Draft, 1);
        draft->call = cv_reply_add_call(reply);
        if (earlier && earlier->is_announced && !piece->name && !piece->id && at_index)
            draft->call->name = g_strdup(earlier->call->name);
        g_ptr_array_add(calls->drafts, draft);
    }
    g_hash_table_insert(calls->by_index, GINT_TO_POINTER(piece->index), draft);
    g_hash_table_insert(calls->by_index, GINT_TO_POINTER(NO_INDEX), draft);
    return draft;
}

static void add_name(CvPartialCall *call, const char *part)
{
    g_autofree char *earlier = call->name;

    call->name = !earlier || g_str_has_prefix(part, earlier) ? g_strdup(part)
                                                             : g_strconcat(earlier, part, NULL);
}

static void discard_arguments(Draft *draft)
{
    *draft->call->reply_bytes -= draft->call->arguments->len;
    g_string_truncate(draft->call->arguments, 0);
    draft->nesting = (Nesting){0};
}

static bool is_in_doubt(const Draft *draft)
{
    return draft->repeats > 0 && draft->repeats <= MAX_DOUBTFUL_REPEATS;
}

/* Restores pieces that only looked like repeats, as those of {"a":{"a":1}} can. */
static void undo_repeats(Draft *draft)
{
    GString *arguments = draft->call->arguments;
    g_autofree char *last = g_strdup(arguments->str);

    for (size_t i = draft->repeats; i-- > 0;) {
        g_string_prepend_len(arguments, last, (gssize)draft->replaced[i]);
        *draft->call->reply_bytes += draft->replaced[i];
    }
    draft->repeats = 0;
    draft->nesting = (Nesting){0};
}

static bool repeats_all_so_far(const Draft *draft, const char *text)
{
    const GString *arguments = draft->call->arguments;

    return arguments->len > 0 && opens_object(text) &&
           strncmp(text, arguments->str, arguments->len) == 0 &&
           (text[arguments->len] != '\0' || draft->repeats > 0);
}

/* Some servers send all the arguments so far in each piece, or {} before or after the true ones. */
static void add_arguments(Draft *draft, const char *text, const json_t *value)
{
    const GString *arguments = draft->call->arguments;
    bool follows_whole = opens_object(text) && is_whole(draft);

    if (follows_whole && (is_placeholder(text) || is_same_json(text, arguments->str)))
        return;
    if (follows_whole && is_placeholder(arguments->str)) {
        discard_arguments(draft);
    } else if (!follows_whole && repeats_all_so_far(draft, text)) {
        if (draft->repeats < MAX_DOUBTFUL_REPEATS)
            draft->replaced[draft->repeats] = arguments->len;
        draft->repeats++;
        discard_arguments(draft);
    } else if (is_in_doubt(draft)) {
        undo_repeats(draft);
    }
    draft->pieces++;
    cv_partial_call_add_arguments(draft->call, value);
    if (is_in_doubt(draft) && is_whole(draft) && !is_json(arguments))
        undo_repeats(draft);
}

static const char *get_word(const json_t *object, const char *key)
{
    const char *text = cv_json_get_text(object, key);

    return text && *text ? text : NULL;
}

CvPartialCall *cv_chat_calls_add(CvChatCalls *calls, const json_t *item, const json_t *function,
                                 CvReply *reply)
{
    const json_t *arguments = json_object_get(function, "arguments");
    g_autofree char *dumped = json_object_size(arguments) > 0 ? cv_json_dump(arguments) : NULL;
    const char *text = dumped ? dumped : json_string_value(arguments);
    Piece piece = {(int)cv_json_get_integer(item, "index", NO_INDEX), get_word(item, "id"),
                   get_word(function, "name"), text ? text : ""};
    bool has_arguments = dumped || json_string_length(arguments) > 0;

    if (!piece.id && !piece.name && !has_arguments) {
        const Draft *known = g_hash_table_lookup(calls->by_index, GINT_TO_POINTER(piece.index));

        return known ? known->call : NULL;
    }

    Draft *draft = find_draft(calls, &piece, reply);
    CvPartialCall *call = draft->call;

    if (piece.id && !call->id) {
        call->id = g_strdup(piece.id);
        g_hash_table_insert(calls->by_id, call->id, draft);
    }
    if (piece.name)
        add_name(call, piece.name);
    if (has_arguments)
        add_arguments(draft, piece.arguments, arguments);
    return call;
}

void cv_chat_calls_free(CvChatCalls *calls)
{
    g_hash_table_unref(calls->by_id);
    g_hash_table_unref(calls->by_index);
    g_ptr_array_unref(calls->drafts);
    g_free(calls);
}
