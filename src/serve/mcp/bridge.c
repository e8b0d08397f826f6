#include "serve/mcp/bridge.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "os/os.h"

enum {
    COPY_BYTES = 64 * 1024
};

static const char bridge_flag[] = "--task-tools";

int cv_mcp_bridge_listen(char ***command, GError **error)
{
    g_autofree char *uuid = g_uuid_string_random();
    g_autofree char *name = g_strconcat("covey-", uuid, NULL);
    g_autofree char *program = cv_os_self_path();
    struct sockaddr_un address = cv_os_abstract_address(name);
    int listener = cv_os_socket(AF_UNIX, SOCK_STREAM, 0, true);

    if (listener >= 0 && bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(listener, SOMAXCONN) == 0) {
        *command = g_strdupv((char *[]){program, (char *)bridge_flag, name, NULL});
        return listener;
    }
    cv_fail_errno(error, "open", "a socket for the task tools");
    if (listener >= 0)
        close(listener);
    return -1;
}

bool cv_mcp_bridge_is_wanted(int count, char **arguments)
{
    return count == 3 && strcmp(arguments[1], bridge_flag) == 0;
}

/* Returns whether both ends are still open. */
static bool copy(int source, int target)
{
    char bytes[COPY_BYTES];
    ssize_t length = TEMP_FAILURE_RETRY(read(source, bytes, sizeof bytes));

    for (ssize_t sent = 0, written = 0; sent < length; sent += written) {
        written = TEMP_FAILURE_RETRY(write(target, bytes + sent, (size_t)(length - sent)));
        if (written < 0)
            return false;
    }
    return length > 0;
}

int cv_mcp_bridge_run(char **arguments)
{
    struct sockaddr_un address = cv_os_abstract_address(arguments[2]);
    int peer = cv_os_socket(AF_UNIX, SOCK_STREAM, 0, true);
    struct pollfd ends[] = {{.fd = STDIN_FILENO, .events = POLLIN}, {.fd = peer, .events = POLLIN}};

    if (peer < 0 || connect(peer, (struct sockaddr *)&address, sizeof address) != 0) {
        perror("covey: error: cannot reach the task tools");
        return EXIT_FAILURE;
    }
    while (TEMP_FAILURE_RETRY(poll(ends, G_N_ELEMENTS(ends), -1)) > 0) {
        if (ends[1].revents && !copy(peer, STDOUT_FILENO))
            break;
        if (ends[0].revents && !copy(STDIN_FILENO, peer))
            break;
    }
    return EXIT_SUCCESS;
}
