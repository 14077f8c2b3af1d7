// A graph in ONNX Runtime, which does the computing on the host. Any thread may call any function,
// and several may run one session at once.
#ifndef BELAY_MODEL_SESSION_H
#define BELAY_MODEL_SESSION_H

#include "model/manifest.h"

typedef struct bl_session bl_session;

typedef struct {
  const char *name;
  const bl_element_type *type;
  bl_model_shape shape;
  void *data;
} bl_session_value;

// The bytes are not needed afterwards.
bl_status bl_session_create(const void *onnx, size_t size, int threads, bl_session **out_session);

// Accepts NULL.
void bl_session_destroy(bl_session *session);

// Hears of an output whose `data` was NULL. Its own lasts only for the call, and has the type asked
// for.
typedef bl_status bl_session_receiver(void *context, size_t index, const bl_session_value *output);

// An output with `data` is computed in place, and must have its shape. If the graph fails, the
// status is BL_DEVICE_FAULT and the message is ONNX Runtime's.
bl_status bl_session_run(bl_session *session, const bl_session_value *inputs, size_t input_count,
                         const bl_session_value *outputs, size_t output_count,
                         bl_session_receiver *receive, void *context);

#endif
