#include "engine/run/comm_rank.h"

#include <stdlib.h>
#include <string.h>

#include "device/lock.h"

struct bl_plan_exchange {
  bl_collective collective;
  bl_tensor sent, received;
  char group[];
};

enum { ANY_DEVICE = -1 };

static const char WORKSPACE[] = "workspace";

static bl_comm_rank *ranks;  // under bl_objects_lock

void bl_comm_rank_register(bl_comm_rank *rank) {
  bl_lock(&bl_objects_lock);
  rank->next = ranks;
  ranks = rank;
  bl_unlock(&bl_objects_lock);
}

void bl_comm_rank_unregister(bl_comm_rank *rank) {
  bl_lock(&bl_objects_lock);
  bl_comm_rank **link = &ranks;
  while (*link != rank) link = &(*link)->next;
  *link = rank->next;
  bl_unlock(&bl_objects_lock);
}

// Returns a reference to release.
static bl_status acquire(const char *name, int device, bl_comm_rank **out_rank) {
  bl_lock(&bl_objects_lock);
  bl_comm_rank *found = ranks;
  while (found &&
         (strcmp(found->name, name) != 0 || (device != ANY_DEVICE && found->device != device))) {
    found = found->next;
  }
  if (found) bl_object_retain(&found->object);
  bl_unlock(&bl_objects_lock);
  *out_rank = found;
  if (found) return BL_OK;
  return BL_FAIL(BL_INVALID_ARGUMENT,
                 "group is \"%s\"; it must be what HcclGetCommName gives for a live communicator%s",
                 name, device == ANY_DEVICE ? "" : " on the stream's device");
}

bl_status bl_count_ranks(const char *group, int *out_count) {
  bl_comm_rank *found = NULL;
  BL_TRY(acquire(group, ANY_DEVICE, &found));
  *out_count = found->count;
  bl_object_release(&found->object);
  return BL_OK;
}

bl_tensor bl_plan_workspace(bl_plan *plan, bl_dtype dtype, const bl_tensor *shape) {
  const int64_t scratch_size = plan->scratch_size;
  bl_tensor tensor = bl_plan_temporary(plan, dtype, shape);
  tensor.name = WORKSPACE;
  if (plan->status != BL_OK) return tensor;
  bl_buffer *buffer = &bl_plan_buffers(plan)[tensor.buffer];
  *buffer = (bl_buffer){.name = WORKSPACE, .size = buffer->size, .role = BL_INPUT_OUTPUT};
  plan->scratch_size = scratch_size;
  return tensor;
}

bl_status bl_plan_exchange(bl_plan *plan, const char *group, bl_collective collective,
                           const bl_tensor *sent, const bl_tensor *received) {
  const size_t size = strlen(group) + 1;
  plan->exchange = malloc(sizeof *plan->exchange + size);
  if (!plan->exchange) return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for the group's name");
  *plan->exchange = (struct bl_plan_exchange){collective, *sent, *received};
  memcpy(plan->exchange->group, group, size);
  return BL_OK;
}

static bl_buffer *workspace_of(const bl_plan *plan) {
  const struct bl_plan_exchange *exchange = plan->exchange;
  const bl_tensor *own = exchange->sent.name == WORKSPACE ? &exchange->sent : &exchange->received;
  return own->name == WORKSPACE ? &bl_plan_buffers(plan)[own->buffer] : NULL;
}

size_t bl_exchange_workspace_size(const bl_plan *plan) {
  const bl_buffer *buffer = workspace_of(plan);
  return buffer ? (size_t)buffer->size : 0;
}

// Leaves in `workspace` what the launch is still to count as using.
static bl_status place_workspace(bl_plan *plan, bl_workspace *workspace) {
  const size_t size = bl_exchange_workspace_size(plan);
  if (size == 0) return BL_OK;
  if (!workspace->address) {
    return BL_FAIL(BL_NULL_ARGUMENT, "workspace is null, but phase one asked for %zu bytes", size);
  }
  if (workspace->size < size) {
    return BL_FAIL(BL_INVALID_ARGUMENT, "workspaceSize is %zu, but phase one asked for %zu bytes",
                   workspace->size, size);
  }
  workspace_of(plan)->address = (char *)workspace->address;
  *workspace = (bl_workspace){0};
  return BL_OK;
}

static bl_comm_buffer locate(const bl_plan *plan, const bl_tensor *tensor) {
  const bl_buffer *buffer = &bl_plan_buffers(plan)[tensor->buffer];
  return (bl_comm_buffer){tensor->name, (void *)((uintptr_t)buffer->address + buffer->begin),
                          bl_tensor_count(tensor)};
}

static bl_status queue_both(bl_plan *plan, bl_comm_rank *rank, bl_stream *stream,
                            bl_workspace workspace) {
  const struct bl_plan_exchange *own = plan->exchange;
  BL_TRY(place_workspace(plan, &workspace));
  const bl_comm_exchange exchange = {plan->name, own->collective, own->sent.dtype,
                                     locate(plan, &own->sent), locate(plan, &own->received)};
  const bool comes_first = own->collective == BL_ALL_GATHER;
  if (comes_first) BL_TRY(rank->queue(rank, &exchange, stream));
  bl_object_retain(&plan->object);
  BL_TRY(bl_launch_in(plan, stream, workspace));
  return comes_first ? BL_OK : rank->queue(rank, &exchange, stream);
}

bl_status bl_launch_and_exchange(bl_plan *plan, bl_stream *stream, bl_workspace workspace) {
  bl_comm_rank *rank = NULL;
  bl_status status = acquire(plan->exchange->group, bl_stream_device(stream), &rank);
  if (status == BL_OK) {
    status = queue_both(plan, rank, stream, workspace);
    bl_object_release(&rank->object);
  }
  bl_object_release(&plan->object);
  return status;
}
