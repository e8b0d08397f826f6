/* cv_json_append writes just what jansson would, several times as fast: jansson looks every
 * container up in a table in search of cycles, and decodes every character. Each request, record
 * and event is written here. With jansson, that is a tenth of covey's work under load. */
#include <string.h>

#include "base/json.h"

/* The one key of a frozen value. It is not UTF-8, so no object from outside can have it. */
static const char frozen_key[] = "\xff";

json_t *cv_json_freeze_text(const char *text)
{
    json_t *frozen = json_object();

    json_object_set_new_nocheck(frozen, frozen_key, json_string_nocheck(text));
    return frozen;
}

json_t *cv_json_freeze(const json_t *value)
{
    g_autofree char *text = cv_json_dump(value);

    return cv_json_freeze_text(text);
}

/* Appends in place while there is room, which spares a call into GLib for each piece. */
static void put(GString *out, const char *bytes, size_t length)
{
    if (out->len + length >= out->allocated_len) {
        g_string_append_len(out, bytes, (gssize)length);
        return;
    }
    memcpy(out->str + out->len, bytes, length);
    out->len += length;
    out->str[out->len] = '\0';
}

static void put_escape(GString *out, guchar byte)
{
    static const char bytes[] = "\"\\\b\f\n\r\t";
    static const char letters[] = "\"\\bfnrt";
    const char *found = byte ? strchr(bytes, byte) : NULL;

    if (found)
        put(out, (const char[]){'\\', letters[found - bytes]}, 2);
    else
        g_string_append_printf(out, "\\u%04X", byte);
}

/* Whether any of the eight bytes may need an escape. Subtracting n from a byte below n sets the
 * byte's top bit. */
static bool may_need_escape(const char *bytes)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    uint64_t word = 0;

    memcpy(&word, bytes, sizeof word);

    uint64_t borrows =
        (word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);

    return borrows & ~word & ones * 0x80;
}

/* jansson lets only UTF-8 into a string. */
static void put_string(GString *out, const char *text, size_t length)
{
    size_t written = 0;

    g_string_append_c(out, '"');
    for (size_t i = 0; i < length; i++) {
        while (i + sizeof(uint64_t) < length && !may_need_escape(text + i))
            i += sizeof(uint64_t);

        guchar byte = (guchar)text[i];

        if (byte >= ' ' && byte != '"' && byte != '\\')
            continue;
        put(out, text + written, i - written);
        put_escape(out, byte);
        written = i + 1;
    }
    put(out, text + written, length - written);
    g_string_append_c(out, '"');
}

static void put_count(GString *out, json_int_t count)
{
    char digits[sizeof "9223372036854775807"];
    size_t first = sizeof digits;

    do {
        digits[--first] = (char)('0' + count % 10);
        count /= 10;
    } while (count > 0);
    put(out, digits + first, sizeof digits - first);
}

static void put_array(GString *out, const json_t *array)
{
    g_string_append_c(out, '[');
    for (size_t i = 0, size = json_array_size(array); i < size; i++) {
        if (i > 0)
            g_string_append_c(out, ',');
        cv_json_append(out, json_array_get(array, i));
    }
    g_string_append_c(out, ']');
}

static void put_object(GString *out, json_t *object)
{
    void *member = json_object_iter(object);

    if (member && strcmp(json_object_iter_key(member), frozen_key) == 0) {
        g_string_append(out, json_string_value(json_object_iter_value(member)));
        return;
    }
    g_string_append_c(out, '{');
    while (member) {
        put_string(out, json_object_iter_key(member), json_object_iter_key_len(member));
        g_string_append_c(out, ':');
        cv_json_append(out, json_object_iter_value(member));
        member = json_object_iter_next(object, member);
        if (member)
            g_string_append_c(out, ',');
    }
    g_string_append_c(out, '}');
}

static int put_piece(const char *piece, size_t length, void *out)
{
    put(out, piece, length);
    return 0;
}

void cv_json_append(GString *out, const json_t *value)
{
    if (json_is_string(value))
        put_string(out, json_string_value(value), json_string_length(value));
    else if (json_is_object(value))
        put_object(out, (json_t *)value);
    else if (json_is_array(value))
        put_array(out, value);
    else if (json_is_integer(value) && json_integer_value(value) >= 0)
        put_count(out, json_integer_value(value));
    else if (json_is_null(value))
        g_string_append(out, "null");
    else if (json_is_boolean(value))
        g_string_append(out, json_is_true(value) ? "true" : "false");
    else
        json_dump_callback(value, put_piece, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

void cv_json_append_line(GString *out, const json_t *value)
{
    cv_json_append(out, value);
    g_string_append_c(out, '\n');
}
