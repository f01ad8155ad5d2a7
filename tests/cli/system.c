// Preloaded into gradsweep, it makes Linux behave as other systems do. FAULT names the behaviour, and FAULT_ON its object.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static int is(const char *fault) { return strcmp(getenv("FAULT"), fault) == 0; }

static int fail(int number) {
  errno = number;
  return -1;
}

// Whether the file is being written, and has FAULT_ON near its start.
static int is_chosen(int fd) {
  char link[64], start[4096];
  if ((fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY) return 0;
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  int reader = REAL(open64)(link, O_RDONLY | O_NONBLOCK);
  ssize_t len = pread(reader, start, sizeof start, 0);
  REAL(close)(reader);
  return len > 0 && memmem(start, len, getenv("FAULT_ON"), strlen(getenv("FAULT_ON")));
}

// NFS with a full quota.
int close(int fd) {
  int fails = is("close") && is_chosen(fd);
  int result = REAL(close)(fd);
  return fails ? fail(EDQUOT) : result;
}

int fdatasync(int fd) { return is("sync") && is_chosen(fd) ? fail(EDQUOT) : REAL(fdatasync)(fd); }

// A file system without locks.
int flock(int fd, int operation) { return is("lock") ? fail(atoi(getenv("FAULT_ON"))) : REAL(flock)(fd, operation); }

// Windows.
int ftruncate64(int fd, off64_t len) {
  return is("append") && (fcntl(fd, F_GETFL) & O_APPEND) ? fail(EACCES) : REAL(ftruncate64)(fd, len);
}

// NFS, while another machine replaces a file: two reads in each five fail, the first among them.
ssize_t read(int fd, void *bytes, size_t len) {
  static int reads;
  char link[64], path[4096] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  int is_stale = is("stale") && readlink(link, path, sizeof path - 1) > 0 && strstr(path, getenv("FAULT_ON"));
  return is_stale && reads++ % 5 < 2 ? fail(ESTALE) : REAL(read)(fd, bytes, len);
}

// A job's cgroup: the files `cgroup` and `mountinfo` of the working folder stand in for those in /proc.
int open64(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
  va_end(rest);
  if (is("cgroup") && strncmp(path, "/proc/", 6) == 0) {
    const char *name = strrchr(path, '/') + 1;
    if (strcmp(name, "cgroup") == 0 || strcmp(name, "mountinfo") == 0) path = name;
  }
  return REAL(open64)(path, flags, mode);
}
