#include "serve/control/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "store/archive.h"

static const char socket_name[] = "control";

/* Returns false with errno set. */
typedef bool (*SetUpFn)(int descriptor, const struct sockaddr_un *address);

static bool listen_at(int descriptor, const struct sockaddr_un *address)
{
    return bind(descriptor, (const struct sockaddr *)address, sizeof *address) == 0 &&
           chmod(address->sun_path, 0600) == 0 && listen(descriptor, SOMAXCONN) == 0;
}

static bool connect_to(int descriptor, const struct sockaddr_un *address)
{
    return connect(descriptor, (const struct sockaddr *)address, sizeof *address) == 0;
}

/* An address holds 107 bytes, and the folder's path may be longer, so it is named through a
 * descriptor. */
static int open_socket(const char *session_id, SetUpFn set_up)
{
    g_autofree char *path = cv_archive_path(session_id, NULL);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (folder < 0)
        return -1;
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", folder, socket_name);

    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool is_ready = descriptor >= 0 && set_up(descriptor, &address);
    int cause = errno;

    close(folder);
    if (descriptor >= 0 && !is_ready)
        close(descriptor);
    errno = cause;
    return is_ready ? descriptor : -1;
}

int cv_control_socket_listen(const char *session_id, GError **error)
{
    g_autofree char *path = cv_archive_path(session_id, socket_name);

    unlink(path);

    int descriptor = open_socket(session_id, listen_at);

    if (descriptor < 0)
        cv_fail_errno(error, "listen on", path);
    return descriptor;
}

static bool is_same_user(int descriptor)
{
    struct ucred peer = {0};
    socklen_t size = sizeof peer;

    return getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == geteuid();
}

int cv_control_socket_accept(int listener)
{
    int descriptor = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

    if (descriptor < 0 || is_same_user(descriptor))
        return descriptor;
    close(descriptor);
    errno = EPERM;
    return -1;
}

int cv_control_socket_connect(const char *session_id)
{
    return open_socket(session_id, connect_to);
}

void cv_control_socket_remove(const char *session_id)
{
    g_autofree char *path = cv_archive_path(session_id, socket_name);

    unlink(path);
}
