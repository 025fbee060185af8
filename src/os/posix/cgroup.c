/* The CPU quota of the process's control group.
 *
 * /proc/self/cgroup names the process's group in each hierarchy. /proc/self/mountinfo says where
 * each hierarchy is mounted, and which group is the root of that mount: in a container, often the
 * container's own. Every group from ours up to that root can set a quota. A hybrid system has both
 * versions mounted, and only the one that owns the cpu controller has quota files.
 *
 * Whatever is missing or malformed counts as no quota. */
#include "os/os.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_QUOTA UINT_MAX

typedef enum { CGROUP_V1, CGROUP_V2, CGROUP_VERSIONS } cgroup_version;

typedef struct {
  cgroup_version version;
  const char *top_group; /* the group that appears at `directory` */
  const char *directory;
} cgroup_mount;

static unsigned smaller(unsigned a, unsigned b) { return a < b ? a : b; }

static FILE *open_in(const char *directory, const char *name) {
  char *path;
  if (asprintf(&path, "%s/%s", directory, name) < 0)
    return NULL;
  FILE *file = fopen(path, "re");
  free(path);
  return file;
}

static bool next_line(FILE *file, char **line, size_t *capacity) {
  if (getline(line, capacity, file) < 0)
    return false;
  (*line)[strcspn(*line, "\n")] = '\0';
  return true;
}

/* Whether a comma-separated list holds "cpu", as opposed to "cpuset" or "cpuacct". */
static bool lists_cpu(char *list) {
  while (list)
    if (strcmp(strsep(&list, ","), "cpu") == 0)
      return true;
  return false;
}

/* Reads the numbers at the start of a file. Where there is a word, such as "max", it gives 0. */
static void read_numbers(const char *directory, const char *name, long long *numbers, int count) {
  char text[64] = "";
  FILE *file = open_in(directory, name);
  if (file) {
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
  }
  char *at = text;
  for (int i = 0; i < count; i++)
    numbers[i] = strtoll(at, &at, 10);
}

static unsigned quota_of_group(const char *directory, cgroup_version version) {
  enum { QUOTA, PERIOD };
  long long time[2];
  if (version == CGROUP_V2) {
    read_numbers(directory, "cpu.max", time, 2);
  } else {
    read_numbers(directory, "cpu.cfs_quota_us", &time[QUOTA], 1);
    read_numbers(directory, "cpu.cfs_period_us", &time[PERIOD], 1);
  }
  if (time[QUOTA] <= 0 || time[PERIOD] <= 0)
    return NO_QUOTA;
  long long cpus = (time[QUOTA] - 1) / time[PERIOD] + 1;
  return cpus < NO_QUOTA ? (unsigned)cpus : NO_QUOTA;
}

/* What follows `top` in the path of `group`, or NULL if the group is not at or under it. */
static const char *path_under(const char *top, const char *group) {
  size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
  if (strncmp(group, top, length) != 0)
    return NULL;
  const char *rest = group + length;
  /* A group outside the process's cgroup namespace is written with leading "/.." parts. */
  bool outside = strcmp(rest, "/..") == 0 || strncmp(rest, "/../", 4) == 0;
  if (outside || (*rest != '/' && *rest != '\0'))
    return NULL;
  return strcmp(rest, "/") == 0 ? "" : rest;
}

static unsigned tightest_quota(const char *root, const cgroup_mount *mount, const char *group) {
  const char *rest = path_under(mount->top_group, group);
  char *directory;
  if (!rest || asprintf(&directory, "%s%s%s", root, mount->directory, rest) < 0)
    return NO_QUOTA;
  char *below_mount = directory + strlen(root) + strlen(mount->directory);
  unsigned cpus = quota_of_group(directory, mount->version);
  for (char *slash; (slash = strrchr(below_mount, '/'));) {
    *slash = '\0';
    cpus = smaller(cpus, quota_of_group(directory, mount->version));
  }
  free(directory);
  return cpus;
}

/* In mountinfo, white space and backslashes in a path are a backslash and three octal digits. */
static const char *unescape(char *path) {
  char *to = path;
  for (const char *from = path; *from; to++) {
    if (from[0] == '\\' && strspn(from + 1, "01234567") >= 3) {
      *to = (char)((from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0'));
      from += 4;
    } else {
      *to = *from++;
    }
  }
  *to = '\0';
  return path;
}

/* Cuts `text` at spaces. False if it has fewer than `count` fields. */
static bool split(char *text, char **fields, int count) {
  for (int i = 0; i < count; i++)
    if (!(fields[i] = strsep(&text, " ")))
      return false;
  return true;
}

/* A line is "id parent device root directory options [tags] - type source options".
 * False unless it mounts a hierarchy that may hold the cpu controller. */
static bool parse_mount(char *line, cgroup_mount *mount) {
  enum { ROOT = 3, DIRECTORY, HEAD_FIELDS };
  enum { TYPE, OPTIONS = 2, TAIL_FIELDS };
  char *head[HEAD_FIELDS], *tail[TAIL_FIELDS];
  char *separator = strstr(line, " - ");
  if (!separator)
    return false;
  *separator = '\0';
  if (!split(line, head, HEAD_FIELDS) || !split(separator + 3, tail, TAIL_FIELDS))
    return false;

  if (strcmp(tail[TYPE], "cgroup2") == 0)
    mount->version = CGROUP_V2;
  else if (strcmp(tail[TYPE], "cgroup") == 0 && lists_cpu(tail[OPTIONS]))
    mount->version = CGROUP_V1;
  else
    return false;
  mount->top_group = unescape(head[ROOT]);
  mount->directory = unescape(head[DIRECTORY]);
  return true;
}

/* Sets the process's group in each version that has one; the caller frees them.
 * A line is "id:controllers:group", and version 2 lists no controllers. */
static void find_groups(const char *root, char *groups[CGROUP_VERSIONS]) {
  FILE *file = open_in(root, "proc/self/cgroup");
  if (!file)
    return;
  char *line = NULL;
  size_t capacity = 0;
  while (next_line(file, &line, &capacity)) {
    char *group = line;
    strsep(&group, ":");
    char *controllers = strsep(&group, ":");
    if (!group)
      continue;
    cgroup_version version = *controllers ? CGROUP_V1 : CGROUP_V2;
    if (!groups[version] && (version == CGROUP_V2 || lists_cpu(controllers)))
      groups[version] = strdup(group);
  }
  free(line);
  fclose(file);
}

/* A hierarchy can be mounted more than once, and one mount may show more ancestors than another. */
static unsigned quota_over_mounts(const char *root, char *const groups[CGROUP_VERSIONS]) {
  FILE *file = open_in(root, "proc/self/mountinfo");
  if (!file)
    return NO_QUOTA;
  unsigned cpus = NO_QUOTA;
  char *line = NULL;
  size_t capacity = 0;
  while (next_line(file, &line, &capacity)) {
    cgroup_mount mount;
    if (parse_mount(line, &mount) && groups[mount.version])
      cpus = smaller(cpus, tightest_quota(root, &mount, groups[mount.version]));
  }
  free(line);
  fclose(file);
  return cpus;
}

unsigned noh__os_cpus_under_quota(const char *root, unsigned affinity) {
  char *groups[CGROUP_VERSIONS] = {NULL};
  find_groups(root, groups);
  unsigned cpus = quota_over_mounts(root, groups);
  free(groups[CGROUP_V1]);
  free(groups[CGROUP_V2]);
  return smaller(cpus, affinity);
}
