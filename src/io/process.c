#include "io/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "keeper/protocol.h"

enum {
    READ_BYTES = 64 * 1024,
    /* More than a pipe holds, and a bound in case something unkillable still writes. */
    FINAL_READS = 32,
};

typedef struct {
    int descriptor; /* -1 when closed */
    uv_poll_t *poll;
} Channel;

typedef struct {
    CvOp op; /* first, so the handle converts back */
    pid_t keeper;
    Channel socket;
    Channel output;
    CvKeeperReport report;
    char *program;
    char *directory;
    GError *error;
    CvSoon finish;
    const CvProcessHandler *handler;
    void *user;
} Process;

static void close_channel(Channel *channel)
{
    cv_handle_free(g_steal_pointer(&channel->poll));
    if (channel->descriptor >= 0)
        close(channel->descriptor);
    channel->descriptor = -1;
}

/* Returns whether there may be more to read at once. */
static bool read_output(Process *process)
{
    char bytes[READ_BYTES];

    if (process->output.descriptor < 0)
        return false;

    ssize_t length = read(process->output.descriptor, bytes, sizeof bytes);

    if (length > 0)
        process->handler->on_output(bytes, (size_t)length, process->user);
    else if (length == 0 || (errno != EAGAIN && errno != EINTR))
        close_channel(&process->output);
    return length > 0;
}

static void check_report(Process *process)
{
    const CvKeeperReport *report = &process->report;

    errno = report->error;
    switch (report->stage) {
    case CV_KEEPER_STARTED:
        if (report->group > 1)
            kill(-report->group, SIGKILL);
        cv_fail(&process->error,
                "the keeper of %s was killed; processes outside its group may still run",
                process->program);
        break;
    case CV_KEEPER_NO_DIRECTORY:
        cv_fail_errno(&process->error, "enter", process->directory);
        break;
    case CV_KEEPER_NO_PROGRAM:
        cv_fail_errno(&process->error, "run", process->program);
        break;
    case CV_KEEPER_ENDED:
        break;
    }
}

static void finish(void *user)
{
    g_autofree Process *process = user;
    CvProcessExit exit = {.wait_status = process->report.wait_status,
                          .leftovers = process->report.leftovers,
                          .survivors = process->report.survivors};

    for (int reads = 0; reads < FINAL_READS && read_output(process);)
        reads++;
    close_channel(&process->output);
    close_channel(&process->socket);
    process->handler->done(&exit, process->error, process->user);
    g_clear_error(&process->error);
    g_free(process->program);
    g_free(process->directory);
}

static void on_output_ready(uv_poll_t *poll, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED)
{
    read_output(poll->data);
}

static void on_socket_ready(uv_poll_t *poll, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED)
{
    Process *process = poll->data;
    ssize_t length = recv(process->socket.descriptor, &process->report, sizeof process->report, 0);

    if (length > 0 || (length < 0 && (errno == EAGAIN || errno == EINTR)))
        return;
    /* The socket closes only as the keeper exits, so this wait is over at once. */
    TEMP_FAILURE_RETRY(waitpid(process->keeper, NULL, 0));
    close_channel(&process->socket);
    check_report(process);
    cv_soon_schedule(&process->finish);
}

static void cancel(CvOp *op)
{
    const Process *process = (Process *)op;

    if (process->socket.descriptor >= 0)
        shutdown(process->socket.descriptor, SHUT_WR);
}

/* The keeper is installed beside covey. Found once, as the link changes if covey is replaced. */
static const char *keeper_path(void)
{
    static char *path;

    if (!path) {
        g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
        g_autofree char *directory = g_path_get_dirname(self ? self : "/");

        path = g_build_filename(directory, "covey-keeper", NULL);
    }
    return path;
}

/* Returns an errno. posix_spawn, unlike fork, costs the same however much memory covey holds.
 * The new session keeps signals meant for covey's process group away from the keeper. */
static int spawn_keeper(Process *process, const CvProcessOptions *options, int output, int socket)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all_signals;

    g_ptr_array_add(arguments, (char *)keeper_path());
    g_ptr_array_add(arguments, (char *)options->directory);
    for (const char *const *argument = options->arguments; *argument; argument++)
        g_ptr_array_add(arguments, (char *)*argument);
    g_ptr_array_add(arguments, NULL);

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, socket, CV_KEEPER_SOCKET);
    /* libcurl's sockets lack close-on-exec. */
    posix_spawn_file_actions_addclosefrom_np(&actions, CV_KEEPER_SOCKET + 1);
    sigfillset(&all_signals);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all_signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

    int error = posix_spawn(&process->keeper, keeper_path(), &actions, &attributes,
                            (char **)arguments->pdata, (char *const *)options->environment);

    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* Returns an errno. */
static int launch(Process *process, const CvProcessOptions *options)
{
    int output[2];
    int sockets[2];
    int error = 0;

    if (pipe2(output, O_CLOEXEC) != 0)
        return errno;
    process->output.descriptor = output[0];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) == 0) {
        process->socket.descriptor = sockets[0];
        error = spawn_keeper(process, options, output[1], sockets[1]);
        close(sockets[1]);
    } else {
        error = errno;
    }
    close(output[1]);
    return error;
}

static void watch(Process *process, Channel *channel, uv_poll_cb on_ready)
{
    channel->poll = g_new(uv_poll_t, 1);
    uv_poll_init(process->finish.loop, channel->poll, channel->descriptor);
    channel->poll->data = process;
    uv_poll_start(channel->poll, UV_READABLE, on_ready);
}

CvOp *cv_process_start(uv_loop_t *loop, const CvProcessOptions *options,
                       const CvProcessHandler *handler, void *user)
{
    Process *process = g_new(Process, 1);

    *process = (Process){.op.cancel = cancel,
                         .socket.descriptor = -1,
                         .output.descriptor = -1,
                         .program = g_strdup(options->arguments[0]),
                         .directory = g_strdup(options->directory),
                         .handler = handler,
                         .user = user};
    cv_soon_init(&process->finish, loop, finish, process);
    errno = launch(process, options);
    if (errno != 0) {
        cv_fail_errno(&process->error, "run", errno == ENOENT ? keeper_path() : process->program);
        cv_soon_schedule(&process->finish);
        return &process->op;
    }
    watch(process, &process->output, on_output_ready);
    watch(process, &process->socket, on_socket_ready);
    return &process->op;
}
