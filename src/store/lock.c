#include "store/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "os/os.h"

/* Each claim is a lock on the byte of the file that has its number. */
typedef enum {
    CLAIM_SESSION,
    CLAIM_CHILDREN,
} Claim;

enum {
    /* A keeper is done within seven seconds, unless someone has suspended it. */
    TIMEOUT_MS = 15000,
    PAUSE_MS = 10,
};

/* Returns a new descriptor that holds the claim, or -1. errno is EAGAIN if the claim is taken. */
static int try_to_take(const char *path, Claim claim)
{
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    if (descriptor < 0 || cv_os_lock(descriptor, claim))
        return descriptor;

    int cause = errno;

    close(descriptor);
    errno = cause;
    return -1;
}

int cv_lock_take(const char *path, const char *id, GError **error)
{
    int descriptor = try_to_take(path, CLAIM_SESSION);

    if (descriptor < 0 && errno == EAGAIN)
        cv_fail(error, "session %s is running in another process", id);
    else if (descriptor < 0)
        cv_fail_errno(error, "lock", path);
    return descriptor;
}

bool cv_lock_is_taken(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);

    if (descriptor < 0)
        return false;

    bool is_taken = cv_os_is_locked(descriptor, CLAIM_SESSION);

    close(descriptor);
    return is_taken;
}

/* This polls, because the kernel's own wait for a lock has no time limit. */
int cv_lock_take_for_children(const char *path, const char *id, GError **error)
{
    for (int waited_ms = 0; waited_ms < TIMEOUT_MS; waited_ms += PAUSE_MS) {
        int descriptor = try_to_take(path, CLAIM_CHILDREN);

        if (descriptor >= 0)
            return descriptor;
        if (errno != EAGAIN) {
            cv_fail_errno(error, "lock", path);
            return -1;
        }
        g_usleep(PAUSE_MS * G_TIME_SPAN_MILLISECOND);
    }
    cv_fail(error,
            "processes from the last run of session %s have not ended; look for a suspended "
            "cv-keeper in 'ps', and send it SIGCONT",
            id);
    return -1;
}
