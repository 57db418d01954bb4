#include "io/file.h"

#include "base/memory.h"
#include "base/number.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Always the same, so that jobs killed while writing leave one draft behind and not many. */
#define DRAFT_SUFFIX ".partial"

stn_status stn_file_fail(const char *name, stn_error *error)
{
    return stn_fail(error, STN_ERR_IO, "cannot write %s: %s", name, strerror(errno));
}

static bool join(char path[PATH_MAX], const char *head, const char *tail)
{
    if (snprintf(path, PATH_MAX, "%s%s", head, tail) < PATH_MAX)
        return true;
    path[0] = '\0';
    errno = ENAMETOOLONG;
    return false;
}

/* Cuts a path after its last slash, and gives the length of what is left. */
static size_t keep_folder(char *path)
{
    const char *slash = strrchr(path, '/');
    const size_t length = slash ? (size_t)(slash - path) + 1 : 0;
    path[length] = '\0';
    return length;
}

/* As realpath, for a file that need not exist yet. */
static bool resolve(const char *name, char target[PATH_MAX])
{
    if (realpath(name, target))
        return true;
    char folder[PATH_MAX], real[PATH_MAX + 1];
    if (errno != ENOENT || !join(folder, name, ""))
        return false;
    const char *base = name + keep_folder(folder);
    if (!realpath(base == name ? "." : folder, real))
        return false;
    const size_t length = strlen(real);
    if (length > 1)
        memcpy(real + length, "/", 2);
    return join(target, real, base);
}

bool stn_file_exists(const char *name)
{
    struct stat facts;
    return stat(name, &facts) == 0 || errno != ENOENT;
}

/* The open descriptor that a name stands for, or -1. It may lead to a file, such as a job's log. */
static int descriptor_of(const char *name)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (int at = 0; at < STN_COUNT(folders); at++) {
        const size_t length = strlen(folders[at]);
        int64_t number;
        if (strncmp(name, folders[at], length) == 0 && stn_parse_int(name + length, &number) &&
            number >= 0 && number <= INT_MAX)
            return (int)number;
    }
    return strcmp(name, "/dev/stdout") == 0   ? STDOUT_FILENO
           : strcmp(name, "/dev/stderr") == 0 ? STDERR_FILENO
                                              : -1;
}

bool stn_file_is_stream(const char *name)
{
    struct stat facts;
    return descriptor_of(name) >= 0 ||
           (stat(name, &facts) == 0 && !S_ISREG(facts.st_mode) && !S_ISDIR(facts.st_mode));
}

FILE *stn_file_open_end(const char *name)
{
    const int descriptor = descriptor_of(name);
    if (descriptor < 0)
        return fopen(name, "ae");
    /* Opened afresh it would have a position of its own, and others would write over ours. */
    const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    FILE *file = copy < 0 ? NULL : fdopen(copy, "w");
    if (!file && copy >= 0)
        close(copy);
    return file;
}

bool stn_file_same(const char *a, const char *b)
{
    char first[PATH_MAX], second[PATH_MAX];
    return strcmp(a, b) == 0 ||
           (resolve(a, first) && resolve(b, second) && strcmp(first, second) == 0);
}

static stn_status check_room(int file, const char *name, int64_t offset, int64_t bytes,
                             stn_error *error)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)(offset + bytes) > limit.rlim_cur)
        return stn_fail(error, STN_ERR_IO,
                        "cannot write %s: it needs %s, above the file size limit (ulimit -f) of %s",
                        name, stn_show_bytes((double)(offset + bytes)).text,
                        stn_show_bytes((double)limit.rlim_cur).text);
    struct statvfs disk;
    if (fstatvfs(file, &disk) != 0 || disk.f_blocks == 0)
        return STN_OK; /* some file systems do not tell */
    const double room = (double)disk.f_bfree * (double)disk.f_frsize;
    if ((double)bytes > room)
        return stn_fail(error, STN_ERR_IO,
                        "cannot write %s: no space left on its disk, which has %s of the %s needed",
                        name, stn_show_bytes(room).text, stn_show_bytes((double)bytes).text);
    return STN_OK;
}

/* Gives back space that was claimed beyond the file's end. */
static bool trim(int file)
{
    struct stat facts;
    return fstat(file, &facts) == 0 && ftruncate(file, facts.st_size) == 0;
}

stn_status stn_file_reserve(const char *path, const char *name, int64_t offset, int64_t bytes,
                            stn_error *error)
{
    const int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return stn_file_fail(name, error);
    stn_status status = check_room(file, name, offset, bytes, error);
    /* Not posix_fallocate: where the file system has no such call, that writes every block. */
    if (status == STN_OK && fallocate(file, FALLOC_FL_KEEP_SIZE, offset, bytes) != 0 &&
        (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)) {
        status = stn_file_fail(name, error);
        trim(file);
    }
    close(file);
    return status;
}

static bool name_of(int descriptor, char name[PATH_MAX])
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    const ssize_t length = readlink(link, name, PATH_MAX - 1);
    name[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* By name, since a file system that has failed may not answer fstat. */
void stn_file_divert(int file)
{
    char name[PATH_MAX], other[PATH_MAX];
    DIR *descriptors = name_of(file, name) ? opendir("/proc/self/fd") : NULL;
    if (!descriptors)
        return;
    const int sink = memfd_create("stencilon", MFD_CLOEXEC);
    for (const struct dirent *entry; sink >= 0 && (entry = readdir(descriptors));) {
        int64_t number;
        if (stn_parse_int(entry->d_name, &number) && name_of((int)number, other) &&
            strcmp(name, other) == 0 && (fcntl((int)number, F_GETFL) & O_ACCMODE) != O_RDONLY)
            dup3(sink, (int)number, O_CLOEXEC);
    }
    if (sink >= 0)
        close(sink);
    closedir(descriptors);
}

stn_status stn_draft_begin(stn_draft *draft, const char *name, int64_t bytes, stn_error *error)
{
    draft->name = name;
    if (stn_file_is_stream(name))
        return stn_fail(error, STN_ERR_IO, "cannot write %s: it is a device or a pipe; name a file",
                        name);
    if (!resolve(name, draft->target))
        return stn_file_fail(name, error);
    struct stat old;
    const bool replaces = stat(draft->target, &old) == 0;
    if (replaces && !S_ISREG(old.st_mode))
        return stn_fail(error, STN_ERR_IO, "cannot write %s: it is a directory; name a file", name);
    if ((replaces && access(draft->target, W_OK) != 0) ||
        !join(draft->path, draft->target, DRAFT_SUFFIX))
        return stn_file_fail(name, error);

    unlink(draft->path);
    const int file = open(draft->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                          replaces ? (old.st_mode & 0666) | 0600 : 0666);
    if (file < 0) {
        draft->path[0] = '\0';
        return stn_file_fail(name, error);
    }
    const stn_status status = check_room(file, name, 0, bytes, error);
    close(file);
    return status;
}

/* A second name rather than a rename, so that the first is never without a file. Where there are no
 * hard links, nothing is kept. */
static void link_previous(const char *target)
{
    char previous[PATH_MAX];
    if (!stn_file_exists(target) || !join(previous, target, STN_PREVIOUS_SUFFIX))
        return;
    unlink(previous);
    const int ignored = link(target, previous);
    (void)ignored;
}

/* Makes a rename last through a power cut, on the file systems that allow it. */
static void sync_folder(const char *target)
{
    char folder[PATH_MAX];
    join(folder, target, "");
    keep_folder(folder);
    const int file = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (file >= 0) {
        fsync(file);
        close(file);
    }
}

stn_status stn_draft_publish(stn_draft *draft, bool keep_previous, stn_error *error)
{
    const int file = open(draft->path, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return stn_file_fail(draft->name, error);
    const stn_status status =
        trim(file) && fsync(file) == 0 ? STN_OK : stn_file_fail(draft->name, error);
    close(file);
    if (status != STN_OK)
        return status;
    if (keep_previous)
        link_previous(draft->target);
    if (rename(draft->path, draft->target) != 0)
        return stn_file_fail(draft->name, error);
    draft->path[0] = '\0';
    sync_folder(draft->target);
    return STN_OK;
}

void stn_draft_discard(stn_draft *draft)
{
    if (draft->path[0])
        unlink(draft->path);
    draft->path[0] = '\0';
}

static stn_status append(const char *path, const char *name, const void *data, size_t bytes,
                         stn_error *error)
{
    FILE *file = stn_file_open_end(path);
    if (!file)
        return stn_file_fail(name, error);
    if (fwrite(data, 1, bytes, file) != bytes)
        stn_file_fail(name, error);
    if (fclose(file) != 0)
        stn_file_fail(name, error);
    return error->status;
}

stn_status stn_file_write(const char *name, const void *data, size_t bytes, stn_error *error)
{
    if (stn_file_is_stream(name))
        return append(name, name, data, bytes, error);
    stn_draft draft = {0};
    if (stn_draft_begin(&draft, name, (int64_t)bytes, error) == STN_OK &&
        append(draft.path, name, data, bytes, error) == STN_OK)
        stn_draft_publish(&draft, false, error);
    stn_draft_discard(&draft);
    return error->status;
}

stn_status stn_file_probe(const char *name, int64_t bytes, stn_error *error)
{
    stn_draft draft = {0};
    if (stn_draft_begin(&draft, name, bytes, error) != STN_OK)
        error->status = STN_ERR_INPUT;
    stn_draft_discard(&draft);
    return error->status;
}

stn_status stn_file_set_aside(const char *name, stn_error *error)
{
    char target[PATH_MAX], previous[PATH_MAX];
    if (!resolve(name, target) || !join(previous, target, STN_PREVIOUS_SUFFIX) ||
        rename(target, previous) != 0)
        return stn_file_fail(name, error);
    return STN_OK;
}
