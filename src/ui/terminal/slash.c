#include "ui/terminal/slash.h"

#include <string.h>

#include "base/names.h"
#include "ui/terminal/panels/reports.h"
#include "ui/terminal/quit.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"

enum {
    NAME_COLUMNS = 14
};

static void show_report(CvTerminalUi *ui, const char *title, CvBodyFn lay_out)
{
    CvDialog *dialog = cv_dialog_new(title, CV_INK_ACCENT, lay_out, &ui->view_model);

    dialog->is_live = true;
    cv_ui_open_popup(ui, dialog, NULL);
}

static void run_help(CvTerminalUi *ui, const char *argument G_GNUC_UNUSED)
{
    cv_slash_show_help(ui);
}

static void run_new(CvTerminalUi *ui, const char *argument G_GNUC_UNUSED)
{
    if (ui->options.is_attached)
        cv_ui_toast(ui, "This screen is attached to one session; start another with covey run.");
    else
        cv_quit(ui, CV_UI_NEW_SESSION);
}

static void run_compact(CvTerminalUi *ui, const char *argument G_GNUC_UNUSED)
{
    if (cv_view_model_is_live(&ui->view_model))
        cv_ui_toast(ui, "The history will be compacted once the work has ended.");
    cv_ui_send(ui, (CvCommand){.type = CV_COMMAND_COMPACT});
}

static void run_cost(CvTerminalUi *ui, const char *argument G_GNUC_UNUSED)
{
    show_report(ui, "Cost", cv_report_cost);
}

static void run_tasks(CvTerminalUi *ui, const char *argument G_GNUC_UNUSED)
{
    cv_inspector_show(&ui->inspector, NULL, NULL);
    ui->is_zoomed = true;
    ui->focus = CV_PANE_TASKS;
}

static const char *model_at(const CvViewModel *view_model, size_t index)
{
    return json_string_value(
        json_array_get(json_object_get(view_model->overview, "models"), index));
}

static void lay_out_model(CvPage *page, const void *subject)
{
    const CvAgentCard *agent = ((const CvViewModel *)subject)->root->agent;
    const char *model = cv_json_get_text(agent->facts, "model");
    g_autofree char *text = g_strdup_printf("%s uses %s.", agent->name, model ? model : "?");

    cv_page_add_text(page, CV_INK_PLAIN, text);
    cv_page_add_text(page, CV_INK_FAINT, "For any other, type /model PROVIDER/MODEL.");
}

static void on_model_chosen(CvTerminalUi *ui, int index)
{
    cv_ui_send(ui, (CvCommand){.type = CV_COMMAND_MODEL,
                               .text = model_at(&ui->view_model, (size_t)index)});
}

static void run_model(CvTerminalUi *ui, const char *argument)
{
    if (*argument) {
        cv_ui_send(ui, (CvCommand){.type = CV_COMMAND_MODEL, .text = argument});
        return;
    }

    CvDialog *dialog = cv_dialog_new("Model", CV_INK_ACCENT, lay_out_model, &ui->view_model);

    for (size_t i = 0; model_at(&ui->view_model, i); i++)
        cv_dialog_add_choice(dialog, (int)i, 0, model_at(&ui->view_model, i));
    cv_ui_open_popup(ui, dialog, on_model_chosen);
}

static void run_yolo(CvTerminalUi *ui, const char *argument)
{
    bool is_on = cv_json_text_is(ui->view_model.overview, "safety", "autonomous");

    if (strcmp(argument, "on") == 0 || (!*argument && !is_on))
        cv_ui_send(ui, (CvCommand){.type = CV_COMMAND_SAFETY, .text = "autonomous"});
    else if (strcmp(argument, "off") == 0 || !*argument)
        cv_ui_send(ui, (CvCommand){.type = CV_COMMAND_SAFETY});
    else
        cv_ui_toast(ui, "/yolo takes on or off, not '%s'.", argument);
}

static void run_permissions(CvTerminalUi *ui, const char *argument)
{
    if (*argument)
        cv_ui_send(ui, (CvCommand){.type = CV_COMMAND_SAFETY, .text = argument});
    else
        show_report(ui, "Permissions", cv_report_permissions);
}

static void run_exit(CvTerminalUi *ui, const char *argument G_GNUC_UNUSED)
{
    cv_quit(ui, CV_UI_QUIT);
}

static const struct {
    CvSlashCommand command;
    void (*run)(CvTerminalUi *ui, const char *argument);
} own_commands[] = {
    {{"help", "Keys and commands"}, run_help},
    {{"tasks", "All tasks, at full width"}, run_tasks},
    {{"cost", "Tokens and cost by agent"}, run_cost},
    {{"model", "Change the agent's model"}, run_model},
    {{"permissions", "Show the rules, or set a safety mode"}, run_permissions},
    {{"compact", "Summarise the history to make room"}, run_compact},
    {{"yolo", "Allow all that no rule denies, or stop doing so"}, run_yolo},
    {{"new", "Start a new session"}, run_new},
    {{"exit", "Quit"}, run_exit},
};

static const json_t *team_commands(const CvViewModel *view_model)
{
    return json_object_get(view_model->root->agent->facts, "commands");
}

static bool is_team_command(const CvViewModel *view_model, const char *name)
{
    for (size_t i = 0; i < json_array_size(team_commands(view_model)); i++) {
        if (cv_json_text_is(json_array_get(team_commands(view_model), i), "name", name))
            return true;
    }
    return false;
}

static void add_if_matching(GArray *matches, CvSlashCommand command, const char *start)
{
    if (g_strcmp0(command.name, start) == 0)
        g_array_prepend_val(matches, command);
    else if (command.name && g_str_has_prefix(command.name, start))
        g_array_append_val(matches, command);
}

static GArray *find_commands(const CvViewModel *view_model, const char *start)
{
    GArray *matches = g_array_new(FALSE, FALSE, sizeof(CvSlashCommand));

    for (size_t i = 0; i < G_N_ELEMENTS(own_commands); i++) {
        if (!is_team_command(view_model, own_commands[i].command.name))
            add_if_matching(matches, own_commands[i].command, start);
    }
    for (size_t i = 0; i < json_array_size(team_commands(view_model)); i++) {
        const json_t *entry = json_array_get(team_commands(view_model), i);
        CvSlashCommand command = {cv_json_get_text(entry, "name"),
                                  cv_json_get_text(entry, "description")};

        add_if_matching(matches, command, start);
    }
    return matches;
}

GArray *cv_slash_complete(const CvTerminalUi *ui, const char *text)
{
    if (*text != '/')
        return g_array_new(FALSE, FALSE, sizeof(CvSlashCommand));
    return find_commands(&ui->view_model, text + 1);
}

static void complain(CvTerminalUi *ui, const char *name)
{
    g_autoptr(GArray) commands = find_commands(&ui->view_model, "");
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (guint i = 0; i < commands->len; i++)
        g_ptr_array_add(names, (char *)g_array_index(commands, CvSlashCommand, i).name);

    const char *nearest = cv_names_nearest(names, name);

    if (nearest)
        cv_ui_toast(ui, "There is no command /%s; did you mean /%s?", name, nearest);
    else
        cv_ui_toast(ui, "There is no command /%s; start with a space to send it as text.", name);
}

bool cv_slash_submit(CvTerminalUi *ui, const char *text)
{
    size_t length = *text == '/' ? strspn(text + 1, NAME_CHARACTERS) : 0;
    g_autofree char *name = g_strndup(text + 1, length);
    const char *rest = text + 1 + length;

    /* A message may start with a path. */
    if (length == 0 || (*rest && !g_ascii_isspace(*rest)) ||
        is_team_command(&ui->view_model, name)) {
        cv_ui_send(ui, (CvCommand){.type = CV_COMMAND_INPUT, .text = text});
        return true;
    }

    g_autofree char *argument = g_strdup(rest);

    for (size_t i = 0; i < G_N_ELEMENTS(own_commands); i++) {
        if (strcmp(own_commands[i].command.name, name) == 0) {
            own_commands[i].run(ui, g_strstrip(argument));
            return true;
        }
    }
    complain(ui, name);
    return false;
}

static void lay_out_help(CvPage *page, const void *view_model)
{
    g_autoptr(GArray) commands = find_commands(view_model, "");

    cv_report_keys(page);
    cv_page_add_heading(page, "Commands");
    for (guint i = 0; i < commands->len; i++) {
        const CvSlashCommand *command = &g_array_index(commands, CvSlashCommand, i);
        CvLine *line = cv_page_add_line(page, CV_INK_PLAIN, NULL);

        cv_line_add_format(line, CV_INK_ACCENT, "/%-*s", NAME_COLUMNS, command->name);
        cv_line_add(line, CV_INK_PLAIN, command->description);
        cv_line_cut(line, page->width);
    }
}

void cv_slash_show_help(CvTerminalUi *ui)
{
    show_report(ui, "Help", lay_out_help);
}
