// An executor: the plan that phase one makes and phase two launches.
#ifndef BELAY_API_ACLNN_EXECUTOR_H
#define BELAY_API_ACLNN_EXECUTOR_H

#include "aclnn/acl_meta.h"
#include "engine/run/launch.h"

typedef struct bl_executor {
  bl_plan plan;  // its first buffers are the tensor arguments, each owned by its handle
  bool repeatable;
  uint64_t workspace_size;  // as phase one asked for it

  // Unless it is NULL, phase two calls this in place of launching the plan.
  bl_status (*launch)(struct bl_executor *executor, bl_stream *stream, void *stream_handle,
                      bl_workspace workspace);
} bl_executor;

// `name` is the operator's, and its address tells operators apart. NULL if memory is short.
BL_SHARED bl_executor *bl_executor_create(const char *name);

// For the end of phase one. It is 0 unless there are checks.
BL_SHARED uint64_t bl_executor_ask_for_workspace(bl_executor *executor);

// The most that any operator asks for.
BL_SHARED uint64_t bl_executor_largest_workspace(void);

// Phase two of the operator `name`.
BL_SHARED aclnnStatus bl_executor_launch(const char *name, const void *workspace,
                                         uint64_t workspace_size, aclOpExecutor *handle,
                                         aclrtStream stream);

#endif
