// Each collective says what this rank reads, sends, receives and writes.
#include "api/hccl/collectives.h"

#include <inttypes.h>

#include "api/hccl/chip_types.h"
#include "api/hccl/entry.h"
#include "api/hccl/operation.h"

#define COUNTED "count %" PRIu64 ", %s"

// An all-reduce has the most parcels: two rounds to and from each rank.
static bl_status create(bl_communicator *self, const char *name, bl_operation **out_operation) {
  return bl_operation_create(self, name, 4 * (size_t)self->ranks, out_operation);
}

static bl_status check_elements(const char *count_name, uint64_t count, HcclDataType type) {
  BL_TRY(bl_check_moved_type("dataType", type));
  return bl_check_element_count(count_name, count);
}

static bl_status check_each(const bl_communicator *self, const char *name, const uint64_t *values) {
  if (!values) return BL_FAIL(BL_NULL_ARGUMENT, "%s is null; it must have a value a rank", name);
  for (int peer = 0; peer < self->ranks; peer++) BL_TRY(bl_check_element_count(name, values[peer]));
  return BL_OK;
}

static bl_status check_same_types(HcclDataType sent, HcclDataType received) {
  BL_TRY(bl_check_moved_type("sendType", sent));
  BL_TRY(bl_check_element_type("recvType", received));
  if (sent == received) return BL_OK;
  return BL_FAIL(BL_INVALID_ARGUMENT, "sendType is %s and recvType is %s; they must be the same",
                 bl_element_name(sent), bl_element_name(received));
}

static bl_elements whole(const char *name, const void *address, uint64_t count, HcclDataType type) {
  return (bl_elements){name, address, 0, count, type};
}

// The elements of `all` that fall to `rank` when they are divided as evenly as possible.
static bl_staged share(const bl_communicator *self, bl_staged all, int rank) {
  const uint64_t first =
      all.count / self->ranks * rank + BL_MIN(all.count % self->ranks, (uint64_t)rank);
  return bl_staged_part(all, first,
                        all.count / self->ranks + ((uint64_t)rank < all.count % self->ranks));
}

static void send_to_all(const bl_communicator *self, bl_operation *operation, bl_staged elements) {
  for (int peer = 0; peer < self->ranks; peer++) bl_operation_send(operation, peer, elements);
}

static void send_shares(const bl_communicator *self, bl_operation *operation, bl_staged all) {
  for (int peer = 0; peer < self->ranks; peer++) {
    bl_operation_send(operation, peer, share(self, all, peer));
  }
}

static void receive_shares(const bl_communicator *self, bl_operation *operation, bl_staged all) {
  for (int peer = 0; peer < self->ranks; peer++) {
    bl_operation_receive(operation, peer, share(self, all, peer));
  }
}

// A buffer with a count and a displacement for each rank.
typedef struct {
  const char *name;
  const void *address;
  const uint64_t *counts, *firsts;
  HcclDataType type;
} uneven;

static bl_elements piece(uneven pieces, int peer) {
  return (bl_elements){pieces.name, pieces.address, pieces.firsts[peer], pieces.counts[peer],
                       pieces.type};
}

static void send_pieces(const bl_communicator *self, bl_operation *operation, uneven pieces) {
  for (int peer = 0; peer < self->ranks; peer++) {
    bl_operation_send(operation, peer, bl_operation_read(operation, piece(pieces, peer)));
  }
}

static void receive_pieces(const bl_communicator *self, bl_operation *operation, uneven pieces) {
  for (int peer = 0; peer < self->ranks; peer++) {
    bl_operation_receive(operation, peer, bl_operation_write(operation, piece(pieces, peer)));
  }
}

// Each element is reduced by one rank alone, so all get the same bits.
static void all_reduce(const bl_communicator *self, bl_operation *operation, bl_elements in,
                       bl_elements out, HcclReduceOp op) {
  bl_operation_agree_on(operation, COUNTED ", %s", in.count, bl_element_name(in.type),
                        bl_reduction_name(op));
  send_shares(self, operation, bl_operation_read(operation, in));
  const bl_staged result = bl_operation_write(operation, out);
  bl_operation_reduce(operation, op, share(self, result, self->rank));
  for (int peer = 0; peer < self->ranks; peer++) {
    if (peer == self->rank) continue;
    bl_operation_send(operation, peer, share(self, result, self->rank));
    bl_operation_receive(operation, peer, share(self, result, peer));
  }
}

static void reduce_scatter(const bl_communicator *self, bl_operation *operation, bl_elements in,
                           bl_elements out, HcclReduceOp op) {
  bl_operation_agree_on(operation, COUNTED ", %s", out.count, bl_element_name(in.type),
                        bl_reduction_name(op));
  send_shares(self, operation, bl_operation_read(operation, in));
  bl_operation_reduce(operation, op, bl_operation_write(operation, out));
}

static void all_gather(const bl_communicator *self, bl_operation *operation, bl_elements in,
                       bl_elements out) {
  bl_operation_agree_on(operation, COUNTED, in.count, bl_element_name(in.type));
  send_to_all(self, operation, bl_operation_read(operation, in));
  receive_shares(self, operation, bl_operation_write(operation, out));
}

bl_status bl_communicator_exchange(bl_comm_rank *rank, const bl_comm_exchange *exchange,
                                   bl_stream *stream) {
  static const HcclDataType TYPES[BL_DTYPE_COUNT] = {[BL_I8] = HCCL_DATA_TYPE_INT8,
                                                     [BL_F16] = HCCL_DATA_TYPE_FP16,
                                                     [BL_BF16] = HCCL_DATA_TYPE_BFP16,
                                                     [BL_F32] = HCCL_DATA_TYPE_FP32};
  bl_communicator *self = (bl_communicator *)rank;
  const bl_comm_buffer *sent = &exchange->sent, *received = &exchange->received;
  const HcclDataType type = TYPES[exchange->dtype];
  const bl_elements in = whole(sent->name, sent->address, sent->count, type);
  const bl_elements out = whole(received->name, received->address, received->count, type);
  bl_operation *operation = NULL;
  BL_TRY(create(self, exchange->call, &operation));
  if (exchange->collective == BL_ALL_GATHER) {
    all_gather(self, operation, in, out);
  } else if (exchange->collective == BL_REDUCE_SCATTER) {
    reduce_scatter(self, operation, in, out, HCCL_REDUCE_SUM);
  } else {
    all_reduce(self, operation, in, out, HCCL_REDUCE_SUM);
  }
  return bl_operation_launch(operation, stream);
}

HcclResult HcclAllReduce(void *sendBuf, void *recvBuf, uint64_t count, HcclDataType dataType,
                         HcclReduceOp op, HcclComm comm, aclrtStream stream) {
  ACQUIRE_COMMUNICATOR(self, comm);
  TRY(bl_check_element_count("count", count));
  TRY(bl_check_reduced_type(__func__, dataType, op));
  bl_operation *operation = NULL;
  TRY(create(self, __func__, &operation));
  all_reduce(self, operation, whole("sendBuf", sendBuf, count, dataType),
             whole("recvBuf", recvBuf, count, dataType), op);
  return RESULT(bl_operation_launch_on(operation, stream));
}

HcclResult HcclReduce(void *sendBuf, void *recvBuf, uint64_t count, HcclDataType dataType,
                      HcclReduceOp op, uint32_t root, HcclComm comm, aclrtStream stream) {
  ACQUIRE_COMMUNICATOR(self, comm);
  TRY(bl_communicator_check_rank(self, "root", root));
  TRY(bl_check_element_count("count", count));
  TRY(bl_check_reduced_type(__func__, dataType, op));
  bl_operation *operation = NULL;
  TRY(create(self, __func__, &operation));
  bl_operation_agree_on(operation, COUNTED ", %s, root %u", count, bl_element_name(dataType),
                        bl_reduction_name(op), root);
  bl_operation_send(operation, (int)root,
                    bl_operation_read(operation, whole("sendBuf", sendBuf, count, dataType)));
  if (self->rank == (int)root) {
    bl_operation_reduce(operation, op,
                        bl_operation_write(operation, whole("recvBuf", recvBuf, count, dataType)));
  }
  return RESULT(bl_operation_launch_on(operation, stream));
}

HcclResult HcclReduceScatter(void *sendBuf, void *recvBuf, uint64_t recvCount,
                             HcclDataType dataType, HcclReduceOp op, HcclComm comm,
                             aclrtStream stream) {
  ACQUIRE_COMMUNICATOR(self, comm);
  TRY(bl_check_element_count("recvCount", recvCount));
  TRY(bl_check_reduced_type(__func__, dataType, op));
  bl_operation *operation = NULL;
  TRY(create(self, __func__, &operation));
  reduce_scatter(self, operation, whole("sendBuf", sendBuf, recvCount * self->ranks, dataType),
                 whole("recvBuf", recvBuf, recvCount, dataType), op);
  return RESULT(bl_operation_launch_on(operation, stream));
}

HcclResult HcclReduceScatterV(void *sendBuf, const void *sendCounts, const void *sendDispls,
                              void *recvBuf, uint64_t recvCount, HcclDataType dataType,
                              HcclReduceOp op, HcclComm comm, aclrtStream stream) {
  ACQUIRE_COMMUNICATOR(self, comm);
  TRY(check_each(self, "sendCounts", sendCounts));
  TRY(check_each(self, "sendDispls", sendDispls));
  TRY(bl_check_element_count("recvCount", recvCount));
  TRY(bl_check_reduced_type(__func__, dataType, op));
  bl_operation *operation = NULL;
  TRY(create(self, __func__, &operation));
  bl_operation_agree_on(operation, "%s, %s", bl_element_name(dataType), bl_reduction_name(op));
  send_pieces(self, operation, (uneven){"sendBuf", sendBuf, sendCounts, sendDispls, dataType});
  bl_operation_reduce(
      operation, op, bl_operation_write(operation, whole("recvBuf", recvBuf, recvCount, dataType)));
  return RESULT(bl_operation_launch_on(operation, stream));
}

HcclResult HcclAllGather(void *sendBuf, void *recvBuf, uint64_t sendCount, HcclDataType dataType,
                         HcclComm comm, aclrtStream stream) {
  ACQUIRE_COMMUNICATOR(self, comm);
  TRY(check_elements("sendCount", sendCount, dataType));
  bl_operation *operation = NULL;
  TRY(create(self, __func__, &operation));
  all_gather(self, operation, whole("sendBuf", sendBuf, sendCount, dataType),
             whole("recvBuf", recvBuf, sendCount * self->ranks, dataType));
  return RESULT(bl_operation_launch_on(operation, stream));
}

HcclResult HcclAllGatherV(void *sendBuf, uint64_t sendCount, void *recvBuf, const void *recvCounts,
                          const void *recvDispls, HcclDataType dataType, HcclComm comm,
                          aclrtStream stream) {
  ACQUIRE_COMMUNICATOR(self, comm);
  TRY(check_elements("sendCount", sendCount, dataType));
  TRY(check_each(self, "recvCounts", recvCounts));
  TRY(check_each(self, "recvDispls", recvDispls));
  bl_operation *operation = NULL;
  TRY(create(self, __func__, &operation));
  bl_operation_agree_on(operation, "%s", bl_element_name(dataType));
  send_to_all(self, operation,
              bl_operation_read(operation, whole("sendBuf", sendBuf, sendCount, dataType)));
  receive_pieces(self, operation, (uneven){"recvBuf", recvBuf, recvCounts, recvDispls, dataType});
  return RESULT(bl_operation_launch_on(operation, stream));
}

HcclResult HcclBroadcast(void *buf, uint64_t count, HcclDataType dataType, uint32_t root,
                         HcclComm comm, aclrtStream stream) {
  ACQUIRE_COMMUNICATOR(self, comm);
  TRY(check_elements("count", count, dataType));
  TRY(bl_communicator_check_rank(self, "root", root));
  bl_operation *operation = NULL;
  TRY(create(self, __func__, &operation));
  bl_operation_agree_on(operation, COUNTED ", root %u", count, bl_element_name(dataType), root);
  const bl_elements span = whole("buf", buf, count, dataType);
  if (self->rank == (int)root) {
    const bl_staged elements = bl_operation_read(operation, span);
    for (int peer = 0; peer < self->ranks; peer++) {
      if (peer != self->rank) bl_operation_send(operation, peer, elements);
    }
  } else {
    bl_operation_receive(operation, (int)root, bl_operation_write(operation, span));
  }
  return RESULT(bl_operation_launch_on(operation, stream));
}

HcclResult HcclScatter(void *sendBuf, void *recvBuf, uint64_t recvCount, HcclDataType dataType,
                       uint32_t root, HcclComm comm, aclrtStream stream) {
  ACQUIRE_COMMUNICATOR(self, comm);
  TRY(check_elements("recvCount", recvCount, dataType));
  TRY(bl_communicator_check_rank(self, "root", root));
  bl_operation *operation = NULL;
  TRY(create(self, __func__, &operation));
  bl_operation_agree_on(operation, COUNTED ", root %u", recvCount, bl_element_name(dataType), root);
  const bl_elements in = whole("sendBuf", sendBuf, recvCount * self->ranks, dataType);
  const bl_elements out = whole("recvBuf", recvBuf, recvCount, dataType);
  if (self->rank == (int)root) send_shares(self, operation, bl_operation_read(operation, in));
  bl_operation_receive(operation, (int)root, bl_operation_write(operation, out));
  return RESULT(bl_operation_launch_on(operation, stream));
}

HcclResult HcclAlltoAll(const void *sendBuf, uint64_t sendCount, HcclDataType sendType,
                        const void *recvBuf, uint64_t recvCount, HcclDataType recvType,
                        HcclComm comm, aclrtStream stream) {
  ACQUIRE_COMMUNICATOR(self, comm);
  TRY(check_same_types(sendType, recvType));
  TRY(bl_check_element_count("sendCount", sendCount));
  TRY(bl_check_element_count("recvCount", recvCount));
  bl_operation *operation = NULL;
  TRY(create(self, __func__, &operation));
  bl_operation_agree_on(operation, COUNTED, sendCount, bl_element_name(sendType));
  const bl_elements in = whole("sendBuf", sendBuf, sendCount * self->ranks, sendType);
  const bl_elements out = whole("recvBuf", recvBuf, recvCount * self->ranks, recvType);
  send_shares(self, operation, bl_operation_read(operation, in));
  receive_shares(self, operation, bl_operation_write(operation, out));
  return RESULT(bl_operation_launch_on(operation, stream));
}

HcclResult HcclAlltoAllV(const void *sendBuf, const void *sendCounts, const void *sdispls,
                         HcclDataType sendType, const void *recvBuf, const void *recvCounts,
                         const void *rdispls, HcclDataType recvType, HcclComm comm,
                         aclrtStream stream) {
  ACQUIRE_COMMUNICATOR(self, comm);
  TRY(check_same_types(sendType, recvType));
  TRY(check_each(self, "sendCounts", sendCounts));
  TRY(check_each(self, "sdispls", sdispls));
  TRY(check_each(self, "recvCounts", recvCounts));
  TRY(check_each(self, "rdispls", rdispls));
  bl_operation *operation = NULL;
  TRY(create(self, __func__, &operation));
  bl_operation_agree_on(operation, "%s", bl_element_name(sendType));
  send_pieces(self, operation, (uneven){"sendBuf", sendBuf, sendCounts, sdispls, sendType});
  receive_pieces(self, operation, (uneven){"recvBuf", recvBuf, recvCounts, rdispls, recvType});
  return RESULT(bl_operation_launch_on(operation, stream));
}

// A collective begins with every rank hearing from every other, so a barrier needs no parcels.
HcclResult HcclBarrier(HcclComm comm, aclrtStream stream) {
  ACQUIRE_COMMUNICATOR(self, comm);
  bl_operation *operation = NULL;
  TRY(create(self, __func__, &operation));
  bl_operation_agree_on(operation, "%s", "");
  return RESULT(bl_operation_launch_on(operation, stream));
}
