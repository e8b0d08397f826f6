/* Asks for a value that fits a JSON Schema: an object one member at a time, anything else whole. */
#include <string.h>

#include "base/json_schema.h"
#include "base/text.h"
#include "ui/terminal/panels/question.h"
#include "ui/terminal/text/markdown.h"

typedef struct {
    const char *name; /* NULL if it is the whole answer */
    const json_t *schema;
    const json_t *root; /* the schema of the whole answer, into which a $ref leads */
    bool is_optional;
} Field;

static json_t *members_of(const CvQuestionView *view)
{
    return json_object_get(json_object_get(view->details, "schema"), "properties");
}

static Field current_field(const CvQuestionView *view)
{
    const json_t *schema = json_object_get(view->details, "schema");
    void *member = json_object_iter(members_of(view));

    for (size_t i = 0; i < view->field; i++)
        member = json_object_iter_next(members_of(view), member);
    if (!member)
        return (Field){.schema = schema, .root = schema};

    const char *name = json_object_iter_key(member);

    return (Field){name, json_object_iter_value(member), schema,
                   .is_optional = !cv_json_lists(json_object_get(schema, "required"), name)};
}

/* Returns the owned array of the values to choose from. It is empty if the user must type one. */
static json_t *list_options(const json_t *schema)
{
    const json_t *alternatives = json_object_get(schema, "oneOf");
    json_t *options =
        cv_json_text_is(schema, "type", "boolean") ? json_pack("[bb]", true, false) : json_array();

    json_array_extend(options, json_object_get(schema, "enum"));
    for (size_t i = 0; i < json_array_size(alternatives); i++)
        json_array_append(options, json_object_get(json_array_get(alternatives, i), "const"));
    return options;
}

static char *show_value(const json_t *value)
{
    if (json_is_boolean(value))
        return g_strdup(json_is_true(value) ? "Yes" : "No");
    return json_is_string(value) ? g_strdup(json_string_value(value)) : cv_json_dump(value);
}

static void lay_out_field(CvPage *page, const void *subject)
{
    const CvQuestionView *view = subject;
    const char *message = cv_json_get_text(view->details, "message");
    Field field = current_field(view);
    const char *title = cv_json_get_text(field.schema, "title");
    const char *description = cv_json_get_text(field.schema, "description");

    if (message)
        cv_markdown_lay_out(page, message, strlen(message));
    if (field.name) {
        g_autofree char *heading = g_strdup_printf(
            "%s (%zu of %zu%s)", title ? title : field.name, view->field + 1,
            json_object_size(members_of(view)), field.is_optional ? ", optional" : "");

        cv_page_add_heading(page, heading);
    }
    if (description)
        cv_page_add_text(page, CV_INK_FAINT, description);
    if (cv_json_text_is(field.schema, "type", "array"))
        cv_page_add_text(page, CV_INK_FAINT, "Put commas between the items.");
}

static void offer(CvDialog *dialog, Field field)
{
    const json_t *usual = json_object_get(field.schema, "default");
    g_autoptr(json_t) options = list_options(field.schema);
    int count = (int)json_array_size(options);

    for (int i = 0; i < count; i++) {
        g_autofree char *label = show_value(json_array_get(options, (size_t)i));

        cv_dialog_add_choice(dialog, i, 0, label);
        if (json_equal(usual, json_array_get(options, (size_t)i)))
            dialog->selected = i;
    }
    if (count > 0 && field.is_optional)
        cv_dialog_add_choice(dialog, count, 0, "Leave it out");
    if (count > 0)
        return;

    g_autofree char *text = usual ? show_value(usual) : g_strdup("");

    dialog->field = cv_editor_new();
    cv_editor_set_text(dialog->field, text);
}

static void ask_field(CvQuestionView *view)
{
    const char *heading = cv_json_get_text(view->details, "title");
    g_autofree char *title =
        g_strdup_printf("%s asks%s%s", view->asker, heading ? ": " : "", heading ? heading : "");

    g_clear_pointer(&view->dialog, cv_dialog_free);
    view->dialog = cv_dialog_new(title, CV_INK_WARNING, lay_out_field, view);
    offer(view->dialog, current_field(view));
}

/* If a schema has no single type, only validation can tell whether it accepts text. */
static bool takes_as_text(const json_t *root, const json_t *schema, const char *text)
{
    const char *type = cv_json_get_text(schema, "type");
    g_autoptr(json_t) value = cv_json_text(text);

    return type ? strcmp(type, "string") == 0
                : cv_json_schema_check_part(root, schema, value, NULL);
}

/* Text that cannot be read as the schema's type stays text, so that validation explains why. */
static json_t *read_value(const json_t *root, const json_t *schema, const char *text)
{
    json_t *value =
        takes_as_text(root, schema, text) ? NULL : cv_json_parse(text, strlen(text), NULL);

    if (!cv_json_text_is(schema, "type", "array") || json_is_array(value))
        return value ? value : cv_json_text(text);

    g_auto(GStrv) items = g_strsplit(text, ",", -1);

    json_decref(value);
    value = json_array();
    for (char **item = items; *item; item++)
        json_array_append_new(
            value, read_value(root, json_object_get(schema, "items"), g_strstrip(*item)));
    return value;
}

/* Returns false, and sets the dialog's problem, if the text is not a valid answer. Leaves `value`
 * NULL if the field is left out. */
static bool read_field(CvDialog *dialog, Field field, json_t **value)
{
    const char *text = cv_editor_text(dialog->field);

    g_clear_pointer(&dialog->problem, g_free);
    if (cv_text_is_blank(text)) {
        if (!field.is_optional)
            dialog->problem = g_strdup("Type an answer, or decline with Esc.");
        return field.is_optional;
    }

    g_autoptr(json_t) typed = read_value(field.root, field.schema, text);
    g_autoptr(GError) error = NULL;

    if (!cv_json_schema_check_part(field.root, field.schema, typed, &error)) {
        /* The message starts with a path, in which $ stands for the whole value. */
        dialog->problem =
            g_strconcat("The answer", error->message + strspn(error->message, "$"), NULL);
        return false;
    }
    *value = g_steal_pointer(&typed);
    return true;
}

static json_t *decide(CvQuestionView *view, int decision)
{
    Field field = current_field(view);
    g_autoptr(json_t) options = list_options(field.schema);
    json_t *value = NULL;

    if (decision != CV_DIALOG_SUBMITTED)
        value = json_incref(json_array_get(options, (size_t)decision));
    else if (!read_field(view->dialog, field, &value))
        return NULL;
    if (!field.name)
        return value;
    if (value)
        json_object_set_new(view->filled, field.name, value);
    if (view->field + 1 == json_object_size(members_of(view)))
        return json_incref(view->filled);
    view->field++;
    ask_field(view);
    return NULL;
}

void cv_form_open(CvQuestionView *view)
{
    view->decide = decide;
    view->filled = json_object();
    ask_field(view);
}
