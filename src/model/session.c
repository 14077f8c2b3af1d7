#include "model/session.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/exit.h"
#include "base/float_mode.h"
#include "base/printable.h"
#include "base/signals.h"
#include "model/onnx_api.h"

struct bl_session {
  ort_session *session;
  pid_t owner;
};

// These last as long as the process. The lock is held only while they are made.
static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static bl_onnx_api ort;
static ort_env *environment;
static ort_memory *host_memory;

// ONNX Runtime's own destructors run at exit, while a stream may still be running a model, and
// before those of a program's globals, which may unload one.
static atomic_int callers;
static atomic_bool is_exiting;

static void await_callers(void) {
  is_exiting = true;
  while (callers > 0 && !bl_in_signal_handler()) usleep(1000);
}

static void forget_other_threads(void) {
  callers = 0;
  pthread_mutex_init(&start_lock, NULL);
}

__attribute__((constructor)) static void guard_fork(void) {
  pthread_atfork(NULL, NULL, forget_other_threads);
}

static bl_status enter(void) {
  callers++;
  if (!is_exiting) return BL_OK;
  callers--;
  return BL_FAIL(BL_WRONG_STATE, "the process is exiting, and ONNX Runtime has shut down");
}

static bl_status checked(ort_status *failure) {
  if (!failure) return BL_OK;
  char text[BL_MESSAGE_SIZE];
  (void)snprintf(text, sizeof text, "%s", ort.GetErrorMessage(failure));
  ort.ReleaseStatus(failure);
  for (char *each = text; *each; each++) {
    if (*each == '\n') *each = ' ';
  }
  return BL_FAIL(BL_DEVICE_FAULT, "%s", bl_make_printable(text));
}

#define ORT(function, ...) BL_TRY(checked(ort.function(__VA_ARGS__)))

static bl_status start_locked(void) {
  if (host_memory) return BL_OK;
  BL_TRY(bl_onnx_api_load(&ort));
  ORT(CreateEnv, ORT_LOG_ERROR, "belay", &environment);
  ORT(CreateCpuMemoryInfo, ORT_DEVICE_ALLOCATOR, ORT_DEFAULT_MEMORY, &host_memory);
  return BL_OK;
}

static bl_status open_with(ort_options *options, const void *onnx, size_t size, int threads,
                           ort_session **out) {
  ORT(SetIntraOpNumThreads, options, threads);
  ORT(SetSessionLogSeverityLevel, options, ORT_LOG_FATAL);
  // Each session has threads of its own, which would spin while another's work.
  ORT(AddSessionConfigEntry, options, "session.force_spinning_stop", "1");
  ORT(AddSessionConfigEntry, options, "session.load_model_format", "ONNX");
  ORT(CreateSessionFromArray, environment, onnx, size, options, out);
  return BL_OK;
}

static bl_status open_session(const void *onnx, size_t size, int threads, ort_session **out) {
  static atomic_flag awaits_callers = ATOMIC_FLAG_INIT;
  pthread_mutex_lock(&start_lock);
  bl_status status = start_locked();
  pthread_mutex_unlock(&start_lock);
  BL_TRY(status);
  ort_options *options = NULL;
  ORT(CreateSessionOptions, &options);
  // The session's threads inherit the signal mask and the floating-point mode.
  sigset_t blocked, previous;
  bl_signals_all_but_crashes(&blocked);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  const uint64_t mode = bl_float_mode();
  bl_set_float_mode(BL_IEEE_FLOAT_MODE);
  status = open_with(options, onnx, size, threads, out);
  bl_set_float_mode(mode);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  ort.ReleaseSessionOptions(options);
  // Registered this late, it runs before the destructors of what the session has set up.
  if (status == BL_OK && !atomic_flag_test_and_set(&awaits_callers)) (void)atexit(await_callers);
  return status;
}

bl_status bl_session_create(const void *onnx, size_t size, int threads, bl_session **out_session) {
  bl_session *self = malloc(sizeof *self);
  if (!self) return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for a model");
  *self = (bl_session){.owner = getpid()};
  bl_status status = enter();
  if (status == BL_OK) {
    status = open_session(onnx, size, threads, &self->session);
    callers--;
  }
  if (status == BL_OK) {
    *out_session = self;
  } else {
    free(self);
  }
  return status;
}

void bl_session_destroy(bl_session *session) {
  // The child of a fork would wait for threads that it does not have.
  if (session && session->owner == getpid() && enter() == BL_OK) {
    ort.ReleaseSession(session->session);
    callers--;
  }
  free(session);
}

static bl_status wrap(const bl_session_value *value, ort_value **out) {
  size_t size = 0;
  (void)bl_model_shape_size(value->shape, value->type, &size);
  ORT(CreateTensorWithDataAsOrtValue, host_memory, value->data, size, value->shape.dims,
      value->shape.rank, value->type->onnx, out);
  return BL_OK;
}

static bl_status read_shape(const ort_shape *shape, int64_t *dims, bl_session_value *output) {
  size_t rank = 0;
  int type = 0;
  ORT(GetTensorElementType, shape, &type);
  ORT(GetDimensionsCount, shape, &rank);
  if (type != output->type->onnx || rank > BL_MODEL_MOST_DIMS) {
    return BL_FAIL(BL_DEVICE_FAULT, "an output is not as the model's manifest describes it");
  }
  ORT(GetDimensions, shape, dims, rank);
  output->shape = (bl_model_shape){(int)rank, dims};
  return BL_OK;
}

static bl_status unwrap(ort_value *value, int64_t *dims, bl_session_value *output) {
  ort_shape *shape = NULL;
  ORT(GetTensorTypeAndShape, value, &shape);
  const bl_status status = read_shape(shape, dims, output);
  ort.ReleaseTensorTypeAndShapeInfo(shape);
  BL_TRY(status);
  ORT(GetTensorMutableData, value, &output->data);
  return BL_OK;
}

// The arrays have the inputs, then the outputs.
typedef struct {
  size_t input_count, output_count;
  const char **names;
  ort_value **values;
} call;

static bl_status run_graph(bl_session *session, const call *self, const bl_session_value *inputs,
                           const bl_session_value *outputs) {
  const size_t first = self->input_count;
  for (size_t i = 0; i < first + self->output_count; i++) {
    const bl_session_value *value = i < first ? &inputs[i] : &outputs[i - first];
    self->names[i] = value->name;
    if (i < first || value->data) BL_TRY(wrap(value, &self->values[i]));
  }
  const uint64_t mode = bl_float_mode();
  bl_set_float_mode(BL_IEEE_FLOAT_MODE);
  ort_status *failure =
      ort.Run(session->session, NULL, self->names, (const ort_value *const *)self->values, first,
              self->names + first, self->output_count, self->values + first);
  bl_set_float_mode(mode);
  return checked(failure);
}

bl_status bl_session_run(bl_session *session, const bl_session_value *inputs, size_t input_count,
                         const bl_session_value *outputs, size_t output_count,
                         bl_session_receiver *receive, void *context) {
  BL_TRY(enter());
  const size_t count = input_count + output_count;
  const call self = {input_count, output_count, (const char **)calloc(count, sizeof(char *)),
                     (ort_value **)calloc(count, sizeof(ort_value *))};
  bl_status status = self.names && self.values
                         ? run_graph(session, &self, inputs, outputs)
                         : BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory to run the model");
  for (size_t i = 0; status == BL_OK && i < output_count; i++) {
    if (outputs[i].data) continue;
    int64_t dims[BL_MODEL_MOST_DIMS];
    bl_session_value made = outputs[i];
    status = unwrap(self.values[input_count + i], dims, &made);
    if (status == BL_OK) status = receive(context, i, &made);
  }
  for (size_t i = 0; self.values && i < count; i++) {
    if (self.values[i]) ort.ReleaseValue(self.values[i]);
  }
  free((void *)self.names);
  free((void *)self.values);
  callers--;
  return status;
}
