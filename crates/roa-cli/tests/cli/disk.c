/* A file system that appends to `synced` the inode and the names of each folder it syncs. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

int flock(int file, int operation) {
    errno = ENOSYS;
    return getenv("NO_LOCKS") ? -1 : 0;
}

int fsync(int file) {
    char link[64];
    sprintf(link, "/proc/self/fd/%d", file);
    DIR *folder = opendir(link);
    if (!folder) return 0;
    struct stat status;
    fstat(file, &status);
    FILE *log = fopen("synced", "a");
    for (struct dirent *entry; (entry = readdir(folder));)
        fprintf(log, "%lu %s\n", (unsigned long)status.st_ino, entry->d_name);
    fclose(log);
    closedir(folder);
    errno = EINVAL;
    return getenv("NO_SYNCS") ? -1 : 0;
}
