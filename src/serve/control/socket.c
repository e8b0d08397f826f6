#include "serve/control/socket.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/os.h"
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

static int open_socket(const char *session_id, SetUpFn set_up)
{
    g_autofree char *path = cv_archive_path(session_id, NULL);
    struct sockaddr_un address;
    int folder = cv_os_address_in(path, socket_name, &address);

    if (folder < 0)
        return -1;

    int descriptor = cv_os_socket(AF_UNIX, SOCK_STREAM, 0, false);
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

int cv_control_socket_accept(int listener)
{
    int descriptor = cv_os_accept(listener);
    pid_t process = 0;
    uid_t user = 0;

    if (descriptor < 0 || (cv_os_peer(descriptor, &process, &user) && user == geteuid()))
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
