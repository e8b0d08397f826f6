#include "ui/terminal/tty/input_decoder.h"

#include <string.h>

#include "ui/terminal/text/line.h"

enum {
    ESCAPE_WAIT_MS = 25,
    SEQUENCE_WAIT_MS = 1000,
    PASTE_WAIT_MS = 5000,
    INTRODUCER_BYTES = 2, /* ESC [ or ESC O */
    CONSOLE_KEY_BYTES = 4,
    OLD_MOUSE_BYTES = 6,
    MAX_SEQUENCE_BYTES = 64,
    WHEEL_ROWS = 3,
};

static const char paste_end[] = "\033[201~";

struct CvInputDecoder {
    CvInputEventFn on_input;
    void *user;
    GString *unread;
    GString *paste; /* NULL outside a paste; stops growing at the limit */
};

static void emit(const CvInputDecoder *decoder, gunichar code)
{
    if (code)
        decoder->on_input(&(CvInputEvent){.code = code}, decoder->user);
}

static bool is_too_long(const GString *paste)
{
    return paste->len > (size_t)CV_MAX_PASTE_MIB << 20;
}

/* Terminals send a pasted newline as a carriage return. */
static void end_paste(CvInputDecoder *decoder)
{
    g_autoptr(GString) paste = g_steal_pointer(&decoder->paste);
    g_autofree char *text = g_utf8_make_valid(paste->str, (gssize)paste->len);

    cv_line_ends_fold(text);
    g_strdelimit(text, "\r", '\n');
    if (is_too_long(paste))
        emit(decoder, CV_INPUT_EVENT_PASTE_TOO_LONG);
    else
        decoder->on_input(&(CvInputEvent){.code = CV_INPUT_EVENT_PASTE, .text = text},
                          decoder->user);
}

/* Each read_ function returns how many bytes it consumed, or 0 if it needs more. */
static size_t read_paste(CvInputDecoder *decoder, const char *bytes, size_t length)
{
    size_t end_length = strlen(paste_end);
    const char *end = memmem(bytes, length, paste_end, end_length);
    /* The last few bytes may be the start of the end mark. */
    size_t taken = end ? (size_t)(end - bytes) : length - MIN(length, end_length);

    if (!is_too_long(decoder->paste))
        g_string_append_len(decoder->paste, bytes, (gssize)taken);
    if (!end)
        return taken;
    end_paste(decoder);
    return taken + end_length;
}

static gunichar key_by_letter(char letter)
{
    static const char letters[] = "ABCDHFZP";
    static const gunichar codes[] = {
        CV_INPUT_EVENT_UP,   CV_INPUT_EVENT_DOWN, CV_INPUT_EVENT_RIGHT,    CV_INPUT_EVENT_LEFT,
        CV_INPUT_EVENT_HOME, CV_INPUT_EVENT_END,  CV_INPUT_EVENT_BACK_TAB, CV_INPUT_EVENT_F1};
    const char *found = strchr(letters, letter);

    return found && letter ? codes[found - letters] : 0;
}

static gunichar key_by_number(int number)
{
    static const gunichar codes[] = {
        [1] = CV_INPUT_EVENT_HOME,    [3] = CV_INPUT_EVENT_DELETE,    [4] = CV_INPUT_EVENT_END,
        [5] = CV_INPUT_EVENT_PAGE_UP, [6] = CV_INPUT_EVENT_PAGE_DOWN, [7] = CV_INPUT_EVENT_HOME,
        [8] = CV_INPUT_EVENT_END,     [11] = CV_INPUT_EVENT_F1};

    return number < (int)G_N_ELEMENTS(codes) ? codes[number] : 0;
}

static void report_mouse(const CvInputDecoder *decoder, int button, int column, int row)
{
    enum {
        MODIFIERS = 4 | 8 | 16,
        RIGHT_BUTTON = 2,
        WHEEL_UP = 64,
        WHEEL_DOWN = 65,
    };
    CvInputEvent input = {.code = CV_INPUT_EVENT_CLICK, .x = column - 1, .y = row - 1};

    button &= ~MODIFIERS;
    if (button == WHEEL_UP || button == WHEEL_DOWN)
        input.code = button == WHEEL_UP ? CV_INPUT_EVENT_WHEEL_UP : CV_INPUT_EVENT_WHEEL_DOWN;
    else if (button != 0 && button != RIGHT_BUTTON)
        return;
    decoder->on_input(&input, decoder->user);
}

/* `parameters` is what follows the introducer: `length` bytes of numbers, and the final letter. */
static void interpret(CvInputDecoder *decoder, const char *parameters, size_t length)
{
    enum {
        ALT_OR_MORE = 3, /* of the modifiers, where 2 is Shift alone */
        OTHER_KEY = 27,  /* xterm's form for a key with modifiers; 'u' ends kitty's */
        PASTE_START = 200,
    };
    char last = parameters[length];
    int numbers[3] = {0};
    size_t count = 0;

    for (size_t i = 0; i < length && count < G_N_ELEMENTS(numbers); i++) {
        if (g_ascii_isdigit(parameters[i]))
            numbers[count] = MIN(numbers[count] * 10 + parameters[i] - '0', G_MAXINT16);
        count += parameters[i] == ';';
    }

    gunichar key = last == '~' ? key_by_number(numbers[0]) : key_by_letter(last);

    if (parameters[0] == '<' && last == 'M')
        report_mouse(decoder, numbers[0], numbers[1], numbers[2]);
    else if (last == '~' && numbers[0] == PASTE_START)
        decoder->paste = g_string_new(NULL);
    else if ((last == 'u' && numbers[0] == '\r') || (numbers[0] == OTHER_KEY && numbers[2] == '\r'))
        emit(decoder, CV_INPUT_EVENT_NEWLINE);
    else if (key)
        emit(decoder, numbers[1] >= ALT_OR_MORE ? key | CV_INPUT_EVENT_ALT : key);
}

/* A terminal without the newer mouse reports sends ESC [ M and three raw bytes. */
static size_t read_old_mouse(const CvInputDecoder *decoder, const char *bytes, size_t length)
{
    if (length < OLD_MOUSE_BYTES)
        return 0;
    report_mouse(decoder, (guchar)bytes[3] - ' ', (guchar)bytes[4] - ' ', (guchar)bytes[5] - ' ');
    return OLD_MOUSE_BYTES;
}

/* The Linux console sends F1 to F5 as ESC [ [ and a letter from A to E. */
static size_t read_console_key(const CvInputDecoder *decoder, const char *bytes, size_t length)
{
    if (length < CONSOLE_KEY_BYTES)
        return 0;
    if (bytes[3] == 'A')
        emit(decoder, CV_INPUT_EVENT_F1);
    return CONSOLE_KEY_BYTES;
}

static size_t read_sequence(CvInputDecoder *decoder, const char *bytes, size_t length)
{
    size_t end = INTRODUCER_BYTES;

    if (g_str_has_prefix(bytes, "\033[M"))
        return read_old_mouse(decoder, bytes, length);
    if (g_str_has_prefix(bytes, "\033[["))
        return read_console_key(decoder, bytes, length);
    while (end < MIN(length, MAX_SEQUENCE_BYTES) && bytes[end] >= ' ' && bytes[end] < '@')
        end++;
    if (end == length)
        return 0;
    if (!g_ascii_isgraph(bytes[end]))
        return end;
    interpret(decoder, bytes + INTRODUCER_BYTES, end - INTRODUCER_BYTES);
    return end + 1;
}

/* `modifier` is CV_INPUT_EVENT_ALT or 0. */
static size_t read_character(const CvInputDecoder *decoder, const char *bytes, size_t length,
                             gunichar modifier)
{
    const gunichar unfinished = (gunichar)-2;
    size_t whole_length = (size_t)g_utf8_skip[(guchar)*bytes];
    gunichar character = *bytes ? g_utf8_get_char_validated(bytes, (gssize)length) : 0;

    if (character == unfinished && length < whole_length)
        return 0;
    if (!g_unichar_validate(character))
        return 1;
    emit(decoder, (character == '\b' ? CV_INPUT_EVENT_BACKSPACE : character) | modifier);
    return whole_length;
}

/* After ESC, any control character but Enter and Backspace is a key of its own. */
static bool combines_with_alt(char byte)
{
    return !g_ascii_iscntrl(byte) || byte == CV_INPUT_EVENT_ENTER ||
           byte == CV_INPUT_EVENT_BACKSPACE || byte == '\b';
}

static size_t read_input(CvInputDecoder *decoder, const char *bytes, size_t length)
{
    if (decoder->paste)
        return read_paste(decoder, bytes, length);
    if (bytes[0] != CV_INPUT_EVENT_ESCAPE)
        return read_character(decoder, bytes, length, 0);
    if (length == 1)
        return 0;
    if (bytes[1] == '[' || bytes[1] == 'O')
        return read_sequence(decoder, bytes, length);
    if (!combines_with_alt(bytes[1])) {
        emit(decoder, CV_INPUT_EVENT_ESCAPE);
        return 1;
    }

    size_t taken = read_character(decoder, bytes + 1, length - 1, CV_INPUT_EVENT_ALT);

    return taken > 0 ? taken + 1 : 0;
}

CvInputDecoder *cv_input_decoder_new(CvInputEventFn on_input, void *user)
{
    CvInputDecoder *decoder = g_new(CvInputDecoder, 1);

    *decoder = (CvInputDecoder){on_input, user, .unread = g_string_new(NULL)};
    return decoder;
}

static bool holds_lone_escape(const CvInputDecoder *decoder)
{
    return strcmp(decoder->unread->str, "\033") == 0;
}

unsigned cv_input_decoder_feed(CvInputDecoder *decoder, const char *bytes, size_t length)
{
    GString *unread = g_string_append_len(decoder->unread, bytes, (gssize)length);
    size_t done = 0;

    while (done < unread->len) {
        size_t taken = read_input(decoder, unread->str + done, unread->len - done);

        if (taken == 0)
            break;
        done += taken;
    }
    g_string_erase(unread, 0, (gssize)done);
    if (decoder->paste)
        return PASTE_WAIT_MS;
    if (holds_lone_escape(decoder))
        return ESCAPE_WAIT_MS;
    return unread->len > 0 ? SEQUENCE_WAIT_MS : 0;
}

void cv_input_decoder_give_up(CvInputDecoder *decoder)
{
    if (decoder->paste) {
        g_string_append_len(decoder->paste, decoder->unread->str, (gssize)decoder->unread->len);
        end_paste(decoder);
    } else if (holds_lone_escape(decoder)) {
        emit(decoder, CV_INPUT_EVENT_ESCAPE);
    }
    g_string_truncate(decoder->unread, 0);
}

void cv_input_decoder_free(CvInputDecoder *decoder)
{
    if (decoder->paste)
        g_string_free(decoder->paste, TRUE);
    g_string_free(decoder->unread, TRUE);
    g_free(decoder);
}

bool cv_input_event_is_character(const CvInputEvent *input)
{
    return input->code < CV_INPUT_EVENT_UP && !g_unichar_iscntrl(input->code);
}

bool cv_input_event_is_mouse(const CvInputEvent *input)
{
    return input->code >= CV_INPUT_EVENT_CLICK && input->code <= CV_INPUT_EVENT_WHEEL_DOWN;
}

int cv_input_event_rows(const CvInputEvent *input, int height)
{
    switch (input->code & ~(gunichar)CV_INPUT_EVENT_ALT) {
    case CV_INPUT_EVENT_UP:
    case 'k':
        return -1;
    case CV_INPUT_EVENT_DOWN:
    case 'j':
        return 1;
    case CV_INPUT_EVENT_WHEEL_UP:
        return -WHEEL_ROWS;
    case CV_INPUT_EVENT_WHEEL_DOWN:
        return WHEEL_ROWS;
    case CV_INPUT_EVENT_PAGE_UP:
        return -MAX(height - 1, 1);
    case CV_INPUT_EVENT_PAGE_DOWN:
        return MAX(height - 1, 1);
    case CV_INPUT_EVENT_HOME:
    case 'g':
        return -CV_ALL_ROWS;
    case CV_INPUT_EVENT_END:
    case 'G':
        return CV_ALL_ROWS;
    default:
        return 0;
    }
}
