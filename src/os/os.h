/* The calls that differ between systems. Code outside this folder and the keeper keeps to POSIX,
 * but for a few helpers of the C library such as memrchr.
 *
 * A function that returns -1 or false sets errno. Each new descriptor is closed on exec. */
#pragma once

#include <glib.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Returns an owned path that runs this program, even after an upgrade has replaced its file. */
char *cv_os_self_path(void);

/* Returns an owned path by which another process can open a descriptor of `process`. */
char *cv_os_descriptor_path(pid_t process, int descriptor);

/* Returns the owned pid_t of each process, or NULL if they cannot be listed. */
GArray *cv_os_processes(void);

/* Each returns an owned string, or NULL if the process has ended or is another user's. A `process`
 * of 0 is this one. */
char *cv_os_program_of(pid_t process);
char *cv_os_name_of(pid_t process);
char *cv_os_directory_of(pid_t process);

/* Returns 0 if the process has ended. */
pid_t cv_os_parent_of(pid_t process);

typedef struct {
    int64_t calls;
    int64_t bytes;
} CvProcessReads;

/* Counts what the main thread has read since it was forked. Both counts are -1 if unknown. */
CvProcessReads cv_os_reads_of(pid_t process);

/* Sets whether this process gets SIGTERM when its parent ends. */
void cv_os_die_with_parent(bool dies);
void cv_os_allow_core_dump(bool is_allowed);

/* Returns whether the kernel sent a signal, as it does for a terminal's keys. */
bool cv_os_is_from_kernel(const siginfo_t *signal);

/* Unlike the loop's clock, this one goes on while the machine sleeps. */
int64_t cv_os_uptime_ms(void);

/* Makes a child close every descriptor from `first` up. */
void cv_os_spawn_close_from(posix_spawn_file_actions_t *actions, int first);

/* Suits the allocator to many streams. Call it once, at the start. */
void cv_os_tune_heap(void);

/* Returns free memory to the system. */
void cv_os_trim_heap(void);

bool cv_os_pipe(int ends[2]);
int cv_os_socket(int family, int type, int protocol, bool blocks);

/* Opens two connected sockets that keep the bounds of messages. */
bool cv_os_message_sockets(int ends[2]);

/* The socket that it returns does not block. */
int cv_os_accept(int listener);

/* Tells who is at the other end of a Unix socket. */
bool cv_os_peer(int socket, pid_t *process, uid_t *user);

/* Returns an address that has no file, so that a crash leaves none behind. */
struct sockaddr_un cv_os_abstract_address(const char *name);

/* Makes the address of `name` in `folder`, however long the folder's path is. The address is valid
 * until the caller closes the returned descriptor. */
int cv_os_address_in(const char *folder, const char *name, struct sockaddr_un *address);

/* A poll set is a descriptor that is readable while any socket in the set is ready. */
enum {
    CV_POLL_READ = 1, /* also reported for an error or a hang-up */
    CV_POLL_WRITE = 2,
};

typedef struct {
    int socket;
    int events;
} CvReadySocket;

int cv_os_poll_open(void);
void cv_os_poll_watch(int set, int socket, int events);
void cv_os_poll_forget(int set, int socket);

/* Fills `ready` without waiting, and returns how many sockets are in it. */
int cv_os_poll_read(int set, CvReadySocket *ready, int capacity);

/* Opens a file that exists only in memory. `label` is for debugging. */
int cv_os_memory_file(const char *label);

/* Opens a file for writing that has no name until it is linked. Some file systems cannot. */
int cv_os_unnamed_file(const char *folder, mode_t mode);
bool cv_os_link_unnamed(int descriptor, const char *path);

/* Gives a new file the extended attributes of `path`, which include access control lists. */
bool cv_os_copy_extended_attributes(const char *path, int descriptor);

/* Locks one byte of a file, or fails with EAGAIN if it is locked. The lock passes to a child with
 * the descriptor, and lasts until every copy of the descriptor is closed. */
bool cv_os_lock(int descriptor, off_t byte);
bool cv_os_is_locked(int descriptor, off_t byte);
