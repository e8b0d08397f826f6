#include "os/os.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <malloc.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

static char *proc_path(pid_t process, const char *entry)
{
    return process ? g_strdup_printf("/proc/%d/%s", (int)process, entry)
                   : g_strconcat("/proc/self/", entry, NULL);
}

static char *read_proc_link(pid_t process, const char *entry)
{
    g_autofree char *path = proc_path(process, entry);

    return g_file_read_link(path, NULL);
}

static char *read_proc_file(pid_t process, const char *entry)
{
    g_autofree char *path = proc_path(process, entry);
    char *text = NULL;

    return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

/* Returns the number after `label`, or -1. `text` may be NULL. */
static int64_t find_number(const char *text, const char *label)
{
    const char *line = text ? strstr(text, label) : NULL;

    return line ? g_ascii_strtoll(line + strlen(label), NULL, 10) : -1;
}

char *cv_os_self_path(void)
{
    return proc_path(getpid(), "exe");
}

char *cv_os_descriptor_path(pid_t process, int descriptor)
{
    return g_strdup_printf("/proc/%d/fd/%d", (int)process, descriptor);
}

GArray *cv_os_processes(void)
{
    g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
    GArray *processes = folder ? g_array_new(FALSE, FALSE, sizeof(pid_t)) : NULL;

    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        pid_t process = (pid_t)g_ascii_strtoll(name, NULL, 10);

        if (process > 0)
            g_array_append_val(processes, process);
    }
    return processes;
}

char *cv_os_program_of(pid_t process)
{
    return read_proc_link(process, "exe");
}

char *cv_os_name_of(pid_t process)
{
    char *name = read_proc_file(process, "comm");

    return name ? g_strchomp(name) : NULL;
}

char *cv_os_directory_of(pid_t process)
{
    return read_proc_link(process, "cwd");
}

/* The file escapes line breaks in a process's name, so a name cannot pass for this field. */
pid_t cv_os_parent_of(pid_t process)
{
    g_autofree char *status = read_proc_file(process, "status");
    int64_t parent = find_number(status, "\nPPid:");

    return (pid_t)MAX(parent, 0);
}

/* The file of the whole process would include what its ended children have read. */
CvProcessReads cv_os_reads_of(pid_t process)
{
    g_autofree char *entry = g_strdup_printf("task/%d/io", (int)process);
    g_autofree char *counts = read_proc_file(process, entry);

    return (CvProcessReads){find_number(counts, "syscr:"), find_number(counts, "rchar:")};
}

void cv_os_die_with_parent(bool dies)
{
    prctl(PR_SET_PDEATHSIG, dies ? SIGTERM : 0);
}

void cv_os_allow_core_dump(bool is_allowed)
{
    prctl(PR_SET_DUMPABLE, is_allowed);
}

bool cv_os_is_from_kernel(const siginfo_t *signal)
{
    return signal->si_code == SI_KERNEL;
}

int64_t cv_os_uptime_ms(void)
{
    struct timespec time;

    clock_gettime(CLOCK_BOOTTIME, &time);
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

void cv_os_spawn_close_from(posix_spawn_file_actions_t *actions, int first)
{
    posix_spawn_file_actions_addclosefrom_np(actions, first);
}

/* Each of libcurl's large buffers would make glibc sweep its fast bins, which are cold by then. */
void cv_os_tune_heap(void)
{
    mallopt(M_MXFAST, 0);
}

void cv_os_trim_heap(void)
{
    malloc_trim(0);
}

bool cv_os_pipe(int ends[2])
{
    return pipe2(ends, O_CLOEXEC) == 0;
}

int cv_os_socket(int family, int type, int protocol, bool blocks)
{
    return socket(family, type | SOCK_CLOEXEC | (blocks ? 0 : SOCK_NONBLOCK), protocol);
}

bool cv_os_message_sockets(int ends[2])
{
    return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;
}

int cv_os_accept(int listener)
{
    return accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

bool cv_os_peer(int socket, pid_t *process, uid_t *user)
{
    struct ucred peer = {0};
    socklen_t size = sizeof peer;

    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return false;
    *process = peer.pid;
    *user = peer.uid;
    return true;
}

struct sockaddr_un cv_os_abstract_address(const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    g_strlcpy(address.sun_path + 1, name, sizeof address.sun_path - 1);
    return address;
}

int cv_os_address_in(const char *folder, const char *name, struct sockaddr_un *address)
{
    int descriptor = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);

    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (descriptor >= 0)
        g_snprintf(address->sun_path, sizeof address->sun_path, "/proc/self/fd/%d/%s", descriptor,
                   name);
    return descriptor;
}

int cv_os_poll_open(void)
{
    return epoll_create1(EPOLL_CLOEXEC);
}

void cv_os_poll_watch(int set, int socket, int events)
{
    uint32_t readable = events & CV_POLL_READ ? EPOLLIN : 0;
    uint32_t writable = events & CV_POLL_WRITE ? EPOLLOUT : 0;
    struct epoll_event event = {.events = readable | writable, .data.fd = socket};

    if (epoll_ctl(set, EPOLL_CTL_ADD, socket, &event) != 0)
        epoll_ctl(set, EPOLL_CTL_MOD, socket, &event);
}

void cv_os_poll_forget(int set, int socket)
{
    epoll_ctl(set, EPOLL_CTL_DEL, socket, NULL);
}

int cv_os_poll_read(int set, CvReadySocket *ready, int capacity)
{
    g_autofree struct epoll_event *found = g_new(struct epoll_event, capacity);
    int count = epoll_wait(set, found, capacity, 0);

    for (int i = 0; i < count; i++) {
        int readable = found[i].events & (EPOLLIN | EPOLLHUP | EPOLLERR) ? CV_POLL_READ : 0;
        int writable = found[i].events & EPOLLOUT ? CV_POLL_WRITE : 0;

        ready[i] = (CvReadySocket){found[i].data.fd, readable | writable};
    }
    return count;
}

int cv_os_memory_file(const char *label)
{
    return memfd_create(label, MFD_CLOEXEC);
}

int cv_os_unnamed_file(const char *folder, mode_t mode)
{
    return open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
}

bool cv_os_link_unnamed(int descriptor, const char *path)
{
    g_autofree char *unnamed = g_strdup_printf("/proc/self/fd/%d", descriptor);

    return linkat(AT_FDCWD, unnamed, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

bool cv_os_copy_extended_attributes(const char *path, int descriptor)
{
    g_autofree char *names = g_malloc(XATTR_LIST_MAX);
    g_autofree char *value = g_malloc(XATTR_SIZE_MAX);
    ssize_t length = listxattr(path, names, XATTR_LIST_MAX);

    /* The new file may have inherited a list from its folder. */
    fremovexattr(descriptor, "system.posix_acl_access");
    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(names + at) + 1) {
        ssize_t size = getxattr(path, names + at, value, XATTR_SIZE_MAX);

        if (size < 0 || fsetxattr(descriptor, names + at, value, (size_t)size, 0) != 0)
            return false;
    }
    return true;
}

bool cv_os_lock(int descriptor, off_t byte)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};

    return fcntl(descriptor, F_OFD_SETLK, &range) == 0;
}

bool cv_os_is_locked(int descriptor, off_t byte)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};

    return fcntl(descriptor, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}
