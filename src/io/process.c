#include "io/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "io/git_variables.h"
#include "keeper/protocol.h"
#include "os/os.h"

enum {
    READ_BYTES = 64 * 1024,
    /* This reads more than a pipe holds, yet ends if a process that cannot be killed writes on. */
    FINAL_READS = 32,
    /* A start is retried while covey has no descriptor free. */
    RETRY_MS = 100,
    MAX_RETRIES = 10 * 60 * 1000 / RETRY_MS,
};

typedef struct {
    int descriptor; /* -1 when closed */
    uv_poll_t *poll;
    int far_end; /* the child's, until it has started; else -1 */
} Channel;

struct CvProcess {
    CvOp op; /* first, so the handle converts back */
    pid_t keeper;
    Channel socket;
    Channel input;
    Channel output;
    Channel errors;
    GString *unwritten;
    bool is_input_complete;
    CvKeeperReport report;
    GStrv arguments;
    GStrv environment;
    char *directory;
    bool has_input;
    void (*on_start)(pid_t keeper, void *user);
    bool is_waiting; /* it has not started yet */
    CvSlots *slots;
    CvTicket ticket;
    CvSoon start;
    CvTimer *retry; /* or NULL */
    int retries;
    GError *error;
    CvSoon finish;
    const CvProcessHandler *handler;
    void *user;
};

struct CvSandbox {
    bool confines;
};

const CvSandbox cv_no_sandbox = {.confines = false};

static const Channel no_channel = {.descriptor = -1, .far_end = -1};

/* This is the descriptor that cv_process_set_lock was given, or -1. */
static int shared_lock = -1;

static void close_channel(Channel *channel)
{
    cv_handle_free(g_steal_pointer(&channel->poll));
    if (channel->descriptor >= 0)
        close(channel->descriptor);
    channel->descriptor = -1;
}

/* Returns whether there may be more to read at once. */
static bool read_output(CvProcess *process, Channel *channel)
{
    const CvProcessHandler *handler = process->handler;
    CvOutputFn on_output =
        channel == &process->errors ? handler->on_error_output : handler->on_output;
    char bytes[READ_BYTES];

    if (channel->descriptor < 0)
        return false;

    ssize_t length = read(channel->descriptor, bytes, sizeof bytes);

    if (length > 0)
        on_output(bytes, (size_t)length, process->user);
    else if (length == 0 || (errno != EAGAIN && errno != EINTR))
        close_channel(channel);
    return length > 0;
}

static void drain(CvProcess *process, Channel *channel)
{
    for (int reads = 0; reads < FINAL_READS; reads++) {
        if (!read_output(process, channel))
            break;
    }
    close_channel(channel);
}

static void check_report(CvProcess *process)
{
    const CvKeeperReport *report = &process->report;

    errno = report->error;
    switch (report->stage) {
    case CV_KEEPER_STARTED:
        if (report->group > 1)
            kill(-report->group, SIGKILL);
        cv_fail(&process->error,
                "the keeper of %s was killed; processes outside its group may still run",
                process->arguments[0]);
        break;
    case CV_KEEPER_NO_DIRECTORY:
        cv_fail_errno(&process->error, "enter", process->directory);
        break;
    case CV_KEEPER_NO_PROGRAM:
        cv_fail_errno(&process->error, "run", process->arguments[0]);
        break;
    case CV_KEEPER_ENDED:
        break;
    }
}

static void finish(void *user)
{
    g_autofree CvProcess *process = user;
    CvProcessExit exit = {.wait_status = process->report.wait_status,
                          .leftovers = process->report.leftovers,
                          .survivors = process->report.survivors};

    drain(process, &process->output);
    drain(process, &process->errors);
    close_channel(&process->input);
    close_channel(&process->socket);
    if (process->slots)
        cv_slots_release(process->slots, &process->ticket);
    process->handler->done(&exit, process->error, process->user);
    g_clear_error(&process->error);
    g_string_free(process->unwritten, TRUE);
    g_strfreev(process->arguments);
    g_strfreev(process->environment);
    g_free(process->directory);
}

static void on_output_ready(uv_poll_t *poll, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED)
{
    CvProcess *process = poll->data;

    read_output(process, poll == process->errors.poll ? &process->errors : &process->output);
}

static void on_input_ready(uv_poll_t *poll, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED)
{
    CvProcess *process = poll->data;
    GString *unwritten = process->unwritten;
    ssize_t length = write(process->input.descriptor, unwritten->str, unwritten->len);
    bool is_broken = length < 0 && errno != EAGAIN && errno != EINTR;

    g_string_erase(unwritten, 0, MAX(length, 0));
    if (is_broken || (unwritten->len == 0 && process->is_input_complete))
        close_channel(&process->input);
    else if (unwritten->len == 0)
        uv_poll_stop(poll);
}

void cv_process_write(CvProcess *process, const char *bytes, size_t length)
{
    if ((!process->input.poll && !process->is_waiting) || length == 0)
        return;
    g_string_append_len(process->unwritten, bytes, (gssize)length);
    if (process->input.poll)
        uv_poll_start(process->input.poll, UV_WRITABLE, on_input_ready);
}

void cv_process_close_input(CvProcess *process)
{
    process->is_input_complete = true;
    if (process->unwritten->len == 0)
        close_channel(&process->input);
}

static void on_socket_ready(uv_poll_t *poll, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED)
{
    CvProcess *process = poll->data;
    ssize_t length = recv(process->socket.descriptor, &process->report, sizeof process->report, 0);

    if (length > 0 || (length < 0 && (errno == EAGAIN || errno == EINTR)))
        return;
    /* The socket closes only as the keeper exits, so this wait is over at once. */
    TEMP_FAILURE_RETRY(waitpid(process->keeper, NULL, 0));
    close_channel(&process->socket);
    check_report(process);
    cv_soon_schedule(&process->finish);
}

static void stop_waiting(CvProcess *process)
{
    process->is_waiting = false;
    cv_soon_cancel(&process->start);
    g_clear_pointer(&process->retry, cv_timer_free);
    if (process->ticket.queue)
        cv_slots_release(process->slots, &process->ticket);
}

void cv_process_stop(CvProcess *process)
{
    if (process->socket.descriptor >= 0)
        shutdown(process->socket.descriptor, SHUT_WR);
    if (process->is_waiting) {
        stop_waiting(process);
        process->report.wait_status = W_EXITCODE(0, SIGTERM);
        cv_soon_schedule(&process->finish);
    }
}

static void cancel(CvOp *op)
{
    cv_process_stop((CvProcess *)op);
}

/* The keeper is beside covey in a build folder, and in libexec once installed. It is found once, as
 * the path changes if covey is replaced. */
static const char *keeper_path(void)
{
    static char *path;

    if (g_once_init_enter(&path)) {
        g_autofree char *self = cv_os_program_of(0);
        g_autofree char *directory = g_path_get_dirname(self ? self : "/");
        g_autofree char *beside = g_build_filename(directory, "covey-keeper", NULL);

        g_once_init_leave(
            &path, g_file_test(beside, G_FILE_TEST_EXISTS)
                       ? g_steal_pointer(&beside)
                       : g_build_filename(directory, CV_KEEPER_DIRECTORY, "covey-keeper", NULL));
    }
    return path;
}

/* The lock moves above the keeper's own descriptors, as making those could overwrite it. */
void cv_process_set_lock(int descriptor)
{
    if (shared_lock >= 0)
        close(shared_lock);
    shared_lock = descriptor;
    if (descriptor >= 0 && descriptor <= CV_KEEPER_LOCK) {
        shared_lock = fcntl(descriptor, F_DUPFD_CLOEXEC, CV_KEEPER_LOCK + 1);
        close(descriptor);
    }
}

static void hand_over_descriptors(const CvProcess *process, posix_spawn_file_actions_t *actions)
{
    const Channel *errors = process->errors.far_end >= 0 ? &process->errors : &process->output;

    if (process->input.far_end >= 0)
        posix_spawn_file_actions_adddup2(actions, process->input.far_end, STDIN_FILENO);
    else
        posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(actions, process->output.far_end, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(actions, errors->far_end, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(actions, process->socket.far_end, CV_KEEPER_SOCKET);
    if (shared_lock >= 0)
        posix_spawn_file_actions_adddup2(actions, shared_lock, CV_KEEPER_LOCK);
    else
        posix_spawn_file_actions_addclose(actions, CV_KEEPER_LOCK);
    /* libcurl's sockets lack close-on-exec. */
    cv_os_spawn_close_from(actions, CV_KEEPER_LOCK + 1);
}

/* Returns an errno. posix_spawn, unlike fork, costs the same however much memory covey holds.
 * The new session keeps signals meant for covey's process group away from the keeper. */
static int spawn_keeper(CvProcess *process)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all_signals;

    g_ptr_array_add(arguments, (char *)keeper_path());
    g_ptr_array_add(arguments, process->directory);
    for (char **argument = process->arguments; *argument; argument++)
        g_ptr_array_add(arguments, *argument);
    g_ptr_array_add(arguments, NULL);

    posix_spawn_file_actions_init(&actions);
    hand_over_descriptors(process, &actions);
    sigfillset(&all_signals);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all_signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

    int error = posix_spawn(&process->keeper, keeper_path(), &actions, &attributes,
                            (char **)arguments->pdata, process->environment);

    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static void adopt_ends(CvProcess *process, Channel *channel, int near_end, int far_end)
{
    *channel = (Channel){.descriptor = near_end, .poll = g_new(uv_poll_t, 1), .far_end = far_end};
    uv_poll_init(process->finish.loop, channel->poll, near_end);
    channel->poll->data = process;
}

static bool open_pipe(CvProcess *process, Channel *channel)
{
    int ends[2];

    if (!cv_os_pipe(ends))
        return false;
    if (channel == &process->input)
        adopt_ends(process, channel, ends[1], ends[0]);
    else
        adopt_ends(process, channel, ends[0], ends[1]);
    return true;
}

/* Sets errno if it fails. */
static bool open_channels(CvProcess *process)
{
    int ends[2];

    if (!cv_os_message_sockets(ends))
        return false;
    adopt_ends(process, &process->socket, ends[0], ends[1]);
    if (process->has_input && !open_pipe(process, &process->input))
        return false;
    if (process->handler->on_error_output && !open_pipe(process, &process->errors))
        return false;
    return open_pipe(process, &process->output);
}

/* Returns an errno. */
static int launch(CvProcess *process)
{
    Channel *channels[] = {&process->socket, &process->output, &process->input, &process->errors};
    int error = open_channels(process) ? spawn_keeper(process) : errno;

    for (size_t i = 0; i < G_N_ELEMENTS(channels); i++) {
        if (channels[i]->far_end >= 0)
            close(channels[i]->far_end);
        channels[i]->far_end = -1;
        if (error != 0)
            close_channel(channels[i]);
    }
    return error;
}

static void watch_channels(CvProcess *process)
{
    uv_poll_start(process->socket.poll, UV_READABLE, on_socket_ready);
    uv_poll_start(process->output.poll, UV_READABLE, on_output_ready);
    if (process->errors.poll)
        uv_poll_start(process->errors.poll, UV_READABLE, on_output_ready);
    if (process->input.poll && process->unwritten->len > 0)
        uv_poll_start(process->input.poll, UV_WRITABLE, on_input_ready);
    if (process->is_input_complete)
        cv_process_close_input(process);
}

static void try_to_start(void *user)
{
    CvProcess *process = user;
    int error = launch(process);

    if ((error == EMFILE || error == ENFILE) && process->retries++ < MAX_RETRIES) {
        if (!process->retry)
            process->retry = cv_timer_new(process->finish.loop, try_to_start, process);
        cv_timer_start(process->retry, RETRY_MS);
        return;
    }
    stop_waiting(process);
    if (error != 0) {
        const char *program = error == ENOENT ? keeper_path() : process->arguments[0];

        errno = error;
        cv_fail_errno(&process->error, "run", program);
        cv_soon_schedule(&process->finish);
        return;
    }
    watch_channels(process);
    if (process->on_start)
        process->on_start(process->keeper, process->user);
}

CvProcess *cv_process_start(uv_loop_t *loop, const CvProcessOptions *options,
                            const CvProcessHandler *handler, void *user)
{
    /* The keeper cannot confine a program, so a sandbox that asks for that must not be ignored. */
    g_assert(options->sandbox && !options->sandbox->confines);

    CvProcess *process = g_new(CvProcess, 1);

    *process = (CvProcess){.op.cancel = cancel,
                           .unwritten = g_string_new(NULL),
                           .arguments = g_strdupv((char **)options->arguments),
                           .environment = cv_git_variables_confine(
                               g_strdupv((char **)options->environment), options->directory),
                           .directory = g_strdup(options->directory),
                           .has_input = options->has_input,
                           .on_start = options->on_start,
                           .is_waiting = true,
                           .slots = options->slots,
                           .socket = no_channel,
                           .input = no_channel,
                           .output = no_channel,
                           .errors = no_channel,
                           .handler = handler,
                           .user = user};
    cv_soon_init(&process->finish, loop, finish, process);
    cv_soon_init(&process->start, loop, try_to_start, process);
    if (process->slots)
        cv_slots_acquire(process->slots, &process->ticket, true, &process->start);
    else
        try_to_start(process);
    return process;
}
