// Communicators as operators know them: by name, and as a way to exchange tensors.
// libhccl supplies them. Any thread may call any function, also in the child of a fork.
#ifndef BELAY_ENGINE_RUN_COMM_RANK_H
#define BELAY_ENGINE_RUN_COMM_RANK_H

#include "device/queue/stream.h"
#include "engine/run/launch.h"

enum { BL_COMM_NAME_SIZE = 128 };

typedef enum { BL_ALL_REDUCE, BL_REDUCE_SCATTER, BL_ALL_GATHER } bl_collective;

// Dense elements in device memory. The name is static.
typedef struct {
  const char *name;
  void *address;
  int64_t count;
} bl_comm_buffer;

// Reductions are sums. The elements are floats of up to 32 bits, or int8 for a gather.
typedef struct {
  const char *call;  // static
  bl_collective collective;
  bl_dtype dtype;
  bl_comm_buffer sent, received;
} bl_comm_exchange;

// One rank. Ranks in the same process share a name, and differ in their device.
typedef struct bl_comm_rank {
  bl_object object;
  char name[BL_COMM_NAME_SIZE];
  int device;
  int count;  // of the communicator's ranks
  bl_status (*queue)(struct bl_comm_rank *rank, const bl_comm_exchange *exchange,
                     bl_stream *stream);
  struct bl_comm_rank *next;
} bl_comm_rank;

// The caller keeps a reference from the first to the second.
BL_SHARED void bl_comm_rank_register(bl_comm_rank *rank);
BL_SHARED void bl_comm_rank_unregister(bl_comm_rank *rank);

bl_status bl_count_ranks(const char *group, int *out_count);

// Memory that lasts from one task of the plan to the other, as a dense tensor with the dims of
// `shape`. It is the program's workspace, so a plan has at most one.
bl_tensor bl_plan_workspace(bl_plan *plan, bl_dtype dtype, const bl_tensor *shape);

// Gives the plan a second task: a gather before its steps, or a sum after them. Each tensor is a
// dense argument, or the plan's workspace.
bl_status bl_plan_exchange(bl_plan *plan, const char *group, bl_collective collective,
                           const bl_tensor *sent, const bl_tensor *received);

// For such a plan: the bytes of its workspace, or 0.
BL_SHARED size_t bl_exchange_workspace_size(const bl_plan *plan);

// As bl_launch_in, for such a plan.
BL_SHARED bl_status bl_launch_and_exchange(bl_plan *plan, bl_stream *stream,
                                           bl_workspace workspace);

#endif
