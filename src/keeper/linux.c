#include "keeper/descendants.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    pid_t id;
    pid_t parent;
    bool is_zombie;
} Process;

typedef struct {
    Process *items;
    size_t count;
    size_t capacity;
} ProcessList;

/* The line reads "ID (NAME) STATE PARENT ...", and the name may hold any character. */
static bool read_process(pid_t id, Process *process)
{
    char path[32];
    char line[256];

    snprintf(path, sizeof path, "/proc/%d/stat", id);

    int descriptor = open(path, O_RDONLY | O_CLOEXEC);

    if (descriptor < 0)
        return false;

    ssize_t length = read(descriptor, line, sizeof line - 1);

    close(descriptor);
    line[length > 0 ? length : 0] = '\0';

    const char *name_end = strrchr(line, ')');

    if (!name_end || strlen(name_end) < sizeof ") S 1" - 1)
        return false;
    *process = (Process){.id = id,
                         .parent = (pid_t)strtol(name_end + sizeof ") S", NULL, 10),
                         .is_zombie = name_end[2] == 'Z'};
    return true;
}

/* If memory runs out, a process is missed for now; the caller scans until none is left. */
static void append(ProcessList *list, Process process)
{
    if (list->count == list->capacity) {
        size_t capacity = list->capacity * 2 + 256;
        Process *items = realloc(list->items, capacity * sizeof *items);

        if (!items)
            return;
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = process;
}

static ProcessList list_processes(void)
{
    ProcessList list = {0};
    DIR *directory = opendir("/proc");

    if (!directory)
        return list;
    for (const struct dirent *entry = readdir(directory); entry; entry = readdir(directory)) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        Process process;

        if (id > 0 && read_process(id, &process))
            append(&list, process);
    }
    closedir(directory);
    return list;
}

/* Moves the children of `parent` to just after the first `found` items; returns the new count. */
static size_t gather_children(ProcessList *list, size_t found, pid_t parent)
{
    for (size_t i = found; i < list->count; i++) {
        Process process = list->items[i];

        if (process.parent == parent) {
            list->items[i] = list->items[found];
            list->items[found++] = process;
        }
    }
    return found;
}

int cv_descendants_signal(int signal_number)
{
    ProcessList list = list_processes();
    size_t found = gather_children(&list, 0, getpid());
    int living = 0;

    for (size_t i = 0; i < found; i++) {
        found = gather_children(&list, found, list.items[i].id);
        /* Signal zombies too: a zombie may be just the first thread of a live process. */
        kill(list.items[i].id, signal_number);
        living += !list.items[i].is_zombie;
    }
    free(list.items);
    return living;
}
