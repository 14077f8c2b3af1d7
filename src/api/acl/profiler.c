// The profiler, as far as torch_npu.profiler uses it. aclprofInit makes the folder that `msprof`
// later turns into a timeline, and tasks are logged there from aclprofStart to aclprofStop.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "acl/acl_prof.h"
#include "api/acl/entry.h"
#include "trace/task_log.h"

typedef struct {
  bl_object object;
  uint64_t devices;  // a bit for each
} configuration;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int log_file = -1;
static uint64_t started_devices;

static bl_status refuse_path(const char *path) {
  return BL_FAIL(BL_INVALID_ARGUMENT, "cannot create %s: %s", path, strerror(errno));
}

static bl_status make_folders(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    if (mkdir(path, 0750) != 0 && errno != EEXIST) return refuse_path(path);
    *slash = '/';
  }
  return BL_OK;
}

static bl_status create_file(const char *folder, const char *name, int *out_file) {
  char path[PATH_MAX + 32];
  (void)snprintf(path, sizeof path, "%s%s", folder, name);
  *out_file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0640);
  return *out_file >= 0 ? BL_OK : refuse_path(path);
}

// torch_npu finds the folder by the form of its name, and puts its own times on the wall clock by
// the two in start_info.
static bl_status create_profile(const char *parent, int length) {
  static int count;
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  const long long raw_ns = bl_task_log_now(), wall_us = now.tv_sec * 1000000LL + now.tv_nsec / 1000;
  char folder[PATH_MAX];
  if (snprintf(folder, sizeof folder, "%.*s/PROF_%06d_%lld_%d/host/", length, parent, ++count,
               wall_us, getpid()) >= (int)sizeof folder) {
    return BL_FAIL(BL_INVALID_ARGUMENT, "profilerResultPath is too long to hold a profile");
  }
  BL_TRY(make_folders(folder));
  int file = -1;
  BL_TRY(create_file(folder, "start_info", &file));
  const int written =
      dprintf(file, "{\"collectionTimeBegin\": \"%lld\", \"clockMonotonicRaw\": \"%lld\"}\n",
              wall_us, raw_ns - now.tv_nsec % 1000);
  if (close(file) != 0 || written < 0) return refuse_path(folder);
  return create_file(folder, "belay_tasks.jsonl", &log_file);
}

aclError aclprofInit(const char *profilerResultPath, size_t length) {
  REQUIRE_POINTER(profilerResultPath);
  REQUIRE(length > 0 && length < PATH_MAX && *profilerResultPath,
          "length is %zu; the path must have from 1 to %d bytes", length, PATH_MAX - 1);
  pthread_mutex_lock(&lock);
  const bl_status status =
      log_file < 0 ? create_profile(profilerResultPath, (int)length)
                   : BL_FAIL(BL_WRONG_STATE, "a profile is open; call aclprofFinalize first");
  pthread_mutex_unlock(&lock);
  return RESULT(status);
}

static bl_status check_open(void) {
  return log_file >= 0 ? BL_OK
                       : BL_FAIL(BL_WRONG_STATE, "no profile is open; call aclprofInit first");
}

aclError aclprofFinalize(void) {
  pthread_mutex_lock(&lock);
  const bl_status status = check_open();
  if (status == BL_OK) {
    bl_task_log_set(-1, started_devices = 0);
    close(log_file);
    log_file = -1;
  }
  pthread_mutex_unlock(&lock);
  return RESULT(status);
}

static bl_status configure(const uint32_t *devices, uint32_t count, void **out_handle) {
  if (!devices || count == 0) {
    return BL_FAIL(BL_INVALID_ARGUMENT, "deviceIdList is empty; it must name a device");
  }
  uint64_t set = 0;
  for (uint32_t i = 0; i < count; i++) {
    BL_TRY(bl_acl_check_device(devices[i], "an entry of deviceIdList"));
    set |= UINT64_C(1) << devices[i];
  }
  configuration *self = malloc(sizeof *self);
  if (!self) return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory");
  bl_object_init(&self->object, bl_object_free);
  self->devices = set;
  const bl_status status = bl_handle_create(BL_HANDLE_PROFILER_CONFIG, &self->object, out_handle);
  if (status != BL_OK) free(self);
  return bl_acl_hand_over(status, out_handle);
}

// Belay has no hardware counters, and always logs every task.
aclprofConfig *aclprofCreateConfig(uint32_t *deviceIdList, uint32_t deviceNums,
                                   aclprofAicoreMetrics aicoreMetrics,
                                   const aclprofAicoreEvents *aicoreEvents,
                                   uint64_t dataTypeConfig) {
  (void)aicoreMetrics, (void)aicoreEvents, (void)dataTypeConfig;
  void *handle = NULL;
  (void)RESULT(configure(deviceIdList, deviceNums, &handle));
  return handle;
}

aclError aclprofDestroyConfig(const aclprofConfig *profilerConfig) {
  REQUIRE_POINTER(profilerConfig);
  return RESULT(bl_handle_destroy(BL_HANDLE_PROFILER_CONFIG, profilerConfig, "profilerConfig"));
}

static bl_status switch_devices(const aclprofConfig *handle, bool on) {
  const configuration *self = (configuration *)bl_handle_peek(BL_HANDLE_PROFILER_CONFIG, handle);
  if (!self) return bl_handle_refuse(BL_HANDLE_PROFILER_CONFIG, handle, "profilerConfig");
  pthread_mutex_lock(&lock);
  const bl_status status = check_open();
  if (status == BL_OK) {
    started_devices = on ? started_devices | self->devices : started_devices & ~self->devices;
    bl_task_log_set(log_file, started_devices);
  }
  pthread_mutex_unlock(&lock);
  return status;
}

aclError aclprofStart(const aclprofConfig *profilerConfig) {
  return RESULT(switch_devices(profilerConfig, true));
}

aclError aclprofStop(const aclprofConfig *profilerConfig) {
  return RESULT(switch_devices(profilerConfig, false));
}
