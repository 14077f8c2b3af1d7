#include <stdlib.h>

#include "api/arrayfire/session_state.h"
#include "device/device.h"
#include "device/lock.h"
#include "engine/run/launch.h"

// Spare memory stays within a share of the device.
enum { SPARE_SHARE = 8, FIRST_STEP = 1024 };
static const size_t MOST_SPARE_BYTES = (size_t)1 << 30;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bl_af_session *entered;
bl_af_session *bl_af_sessions[BL_BACKEND_COUNT];

void bl_af_lock(void) { bl_lock(&lock); }
void bl_af_unlock(void) { bl_unlock(&lock); }

// It is held around all of the runtime's locks, so a fork takes it first.
__attribute__((constructor(BL_FORK_ORDER_RUNTIME + 1))) static void guard_fork(void) {
  pthread_atfork(bl_af_lock, bl_af_unlock, bl_af_unlock);
}

static bl_status start_session(bl_backend backend) {
  bl_af_session started = {.backend = backend,
                           .is_checked = bl_settings_want_checks(),
                           .previous = bl_af_sessions[backend],
                           .use.step = FIRST_STEP};
  BL_TRY(bl_runtime_probe(backend, &started.info));
  BL_TRY(bl_device_check(0, "the device"));
  size_t unused = 0, total = 0;
  bl_device_memory_info(0, &unused, &total);
  started.spare_limit = BL_MIN(total / SPARE_SHARE, MOST_SPARE_BYTES);

  BL_TRY(bl_stream_create(0, &started.stream));
  bl_af_session *session = malloc(sizeof *session);
  if (!session) {
    (void)bl_stream_destroy(started.stream, false);
    return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for a stream");
  }
  *session = started;
  TAILQ_INIT(&session->pending);
  bl_af_drop_spares(session->previous);
  bl_af_sessions[backend] = session;
  return BL_OK;
}

bl_status bl_af_session_enter(bl_backend backend, bl_af_session **out_session) {
  if (entered != bl_af_sessions[backend] || !bl_af_stream_of(entered)) {
    BL_TRY(bl_runtime_switch(backend));
    entered = NULL;
    if (!bl_af_stream_of(bl_af_sessions[backend])) BL_TRY(start_session(backend));
    entered = bl_af_sessions[backend];
  }
  *out_session = entered;
  return BL_OK;
}

bl_backend bl_af_session_backend(const bl_af_session *session) { return session->backend; }

const bl_backend_info *bl_af_session_info(const bl_af_session *session) { return &session->info; }

bool bl_af_session_is_checked(const bl_af_session *session) { return session->is_checked; }

bl_status bl_af_session_launch(bl_af_session *session, bl_plan *plan) {
  session->launches++;
  return bl_launch(plan, bl_af_stream_of(session));
}

bl_status bl_af_session_wait(bl_af_session *session) {
  BL_TRY(bl_stream_synchronize(bl_af_stream_of(session), -1));
  session->finished = session->launches;
  return BL_OK;
}
