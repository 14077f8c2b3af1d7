// The entry points that make, describe and destroy communicators.
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "api/hccl/collectives.h"
#include "api/hccl/communicator.h"
#include "api/hccl/deadlock.h"
#include "api/hccl/entry.h"
#include "base/handle.h"
#include "device/context.h"
#include "device/device.h"
#include "runtime/runtime.h"

_Static_assert(sizeof(bl_root_info) <= sizeof(HcclRootInfo), "a root info must fit");
_Static_assert(BL_COMM_NAME_SIZE == COMM_NAME_MAX_LENGTH, "a name must fit");

HcclResult HcclGetRootInfo(HcclRootInfo *rootInfo) {
  bl_network network;
  bl_root_info info;
  TRY(CHECK_POINTER(rootInfo));
  TRY(bl_network_read(&network));
  TRY(bl_rendezvous_host(network.address, &info));
  memset(rootInfo, 0, sizeof *rootInfo);
  memcpy(rootInfo, &info, sizeof info);
  return HCCL_SUCCESS;
}

static bl_status check_size(const char *name, uint32_t ranks, uint32_t most) {
  if (ranks >= 1 && ranks <= most) return BL_OK;
  return BL_FAIL(BL_INVALID_ARGUMENT, "%s is %u; it must be from 1 to %u", name, ranks, most);
}

// Waits for the connections, and adds a reference that the handle owns.
static bl_status publish(bl_communicator *self, HcclComm *out_handle) {
  BL_TRY(bl_mesh_await_open(self->mesh));
  BL_TRY(bl_handle_create(BL_HANDLE_COMMUNICATOR, &self->comm_rank.object, out_handle));
  bl_object_retain(&self->comm_rank.object);
  bl_handle_hand_over(*out_handle);
  self->comm_rank.count = self->ranks;
  self->comm_rank.queue = bl_communicator_exchange;
  bl_comm_rank_register(&self->comm_rank);
  return BL_OK;
}

static bl_status withdraw(HcclComm handle) {
  bl_communicator *self = (bl_communicator *)bl_handle_remove(BL_HANDLE_COMMUNICATOR, handle);
  if (!self) return bl_handle_refuse(BL_HANDLE_COMMUNICATOR, handle, "comm");
  bl_communicator_note_leaving(self);
  bl_comm_rank_unregister(&self->comm_rank);
  bl_communicator_release(self);
  return BL_OK;
}

static bl_status join(uint32_t ranks, const HcclRootInfo *rootInfo, uint32_t rank, const char *name,
                      HcclComm *comm) {
  BL_TRY(CHECK_POINTER(rootInfo));
  BL_TRY(CHECK_POINTER(comm));
  BL_TRY(check_size("nRanks", ranks, BL_MAX_RANKS));
  if (rank >= ranks) {
    return BL_FAIL(BL_INVALID_ARGUMENT, "rank is %u; it must be below nRanks, %u", rank, ranks);
  }
  bl_membership member = {.rank = (int)rank, .ranks = (int)ranks};
  memcpy(&member.root, rootInfo, sizeof member.root);
  if (memcmp(member.root.credential.protocol, BL_PROTOCOL, sizeof BL_PROTOCOL) != 0) {
    return BL_FAIL(BL_INVALID_ARGUMENT,
                   "rootInfo does not come from HcclGetRootInfo in this version of Belay; pass "
                   "the root's to every rank");
  }
  int device = 0;
  BL_TRY(bl_context_device(&device));
  BL_TRY(bl_network_read(&member.network));
  bl_communicator *self = NULL;
  BL_TRY(bl_communicator_create(&member, device, name, bl_deadlock_follow, &self));
  const bl_status status = publish(self, comm);
  bl_communicator_release(self);
  return status;
}

HcclResult HcclCommInitRootInfo(uint32_t nRanks, const HcclRootInfo *rootInfo, uint32_t rank,
                                HcclComm *comm) {
  return RESULT(join(nRanks, rootInfo, rank, NULL, comm));
}

// The structure has grown from release to release, so the caller's may lack a name.
static bl_status read_name(const HcclCommConfig *config, const char **out_name) {
  size_t size = 0;
  memcpy(&size, config->reserved, sizeof size);
  if (size < offsetof(HcclCommConfig, hcclCommName)) {
    return BL_FAIL(BL_INVALID_ARGUMENT, "config has not been through HcclCommConfigInit");
  }
  if (size < offsetof(HcclCommConfig, hcclUdi) || !config->hcclCommName[0]) return BL_OK;
  *out_name = config->hcclCommName;
  if (memchr(*out_name, 0, COMM_NAME_MAX_LENGTH)) return BL_OK;
  return BL_FAIL(BL_INVALID_ARGUMENT, "config->hcclCommName is too long; it must be below %u bytes",
                 COMM_NAME_MAX_LENGTH);
}

HcclResult HcclCommInitRootInfoConfig(uint32_t nRanks, const HcclRootInfo *rootInfo, uint32_t rank,
                                      const HcclCommConfig *config, HcclComm *comm) {
  const char *name = NULL;
  TRY(CHECK_POINTER(config));
  TRY(read_name(config, &name));
  return RESULT(join(nRanks, rootInfo, rank, name, comm));
}

static bl_status check_devices(uint32_t count, const int32_t *devices) {
  BL_TRY(bl_runtime_start());
  for (uint32_t i = 0; i < count; i++) {
    BL_TRY(bl_device_check(devices[i], "an entry of devices"));
    for (uint32_t earlier = 0; earlier < i; earlier++) {
      if (devices[earlier] != devices[i]) continue;
      return BL_FAIL(BL_INVALID_ARGUMENT, "devices has %d twice; each rank needs its own",
                     devices[i]);
    }
  }
  return BL_OK;
}

static bl_status create_all(int ranks, const int32_t *devices, bl_communicator **all,
                            HcclComm *handles) {
  bl_membership member = {.ranks = ranks};
  BL_TRY(bl_network_read(&member.network));
  member.network = bl_network_on_loopback(member.network);
  BL_TRY(bl_rendezvous_host(member.network.address, &member.root));
  for (int rank = 0; rank < ranks; rank++) {
    member.rank = rank;
    BL_TRY(bl_communicator_create(&member, devices[rank], NULL, bl_deadlock_follow, &all[rank]));
  }
  for (int rank = 0; rank < ranks; rank++) BL_TRY(publish(all[rank], &handles[rank]));
  return BL_OK;
}

HcclResult HcclCommInitAll(uint32_t ndev, int32_t *devices, HcclComm *comms) {
  TRY(CHECK_POINTER(devices));
  TRY(CHECK_POINTER(comms));
  TRY(check_size("ndev", ndev, BL_MAX_DEVICES));
  TRY(check_devices(ndev, devices));
  bl_communicator *all[BL_MAX_DEVICES] = {0};
  HcclComm handles[BL_MAX_DEVICES] = {0};
  const bl_status status = create_all((int)ndev, devices, all, handles);
  for (uint32_t i = 0; i < ndev; i++) {
    if (status == BL_OK) comms[i] = handles[i];
    if (status != BL_OK && handles[i]) (void)withdraw(handles[i]);
    bl_communicator_release(all[i]);
  }
  return RESULT(status);
}

HcclResult HcclCommDestroy(HcclComm comm) { return RESULT(withdraw(comm)); }

void HcclCommConfigInit(HcclCommConfig *config) {
  if (!config) return;
  const size_t size = sizeof *config;
  *config = (HcclCommConfig){.hcclBufferSize = 200};
  memcpy(config->reserved, &size, sizeof size);
}

uint32_t HcclGetCommConfigCapability(void) { return HCCL_COMM_CONFIG_COMM_NAME + 1; }

// The setting is accepted and ignored, since Belay's reductions are always deterministic.
HcclResult HcclSetConfig(HcclConfig config, HcclConfigValue configValue) {
  if (config == HCCL_DETERMINISTIC && configValue.value >= 0 && configValue.value <= 2) {
    return HCCL_SUCCESS;
  }
  return RESULT(BL_FAIL(BL_INVALID_ARGUMENT,
                        "config is %d and configValue is %d; they must be HCCL_DETERMINISTIC and "
                        "from 0 to 2",
                        (int)config, configValue.value));
}

HcclResult HcclGetRankId(HcclComm comm, uint32_t *rank) {
  ACQUIRE_COMMUNICATOR(self, comm);
  TRY(CHECK_POINTER(rank));
  *rank = self->rank;
  return HCCL_SUCCESS;
}

HcclResult HcclGetRankSize(HcclComm comm, uint32_t *rankSize) {
  ACQUIRE_COMMUNICATOR(self, comm);
  TRY(CHECK_POINTER(rankSize));
  *rankSize = self->ranks;
  return HCCL_SUCCESS;
}

HcclResult HcclGetCommName(HcclComm comm, char *commName) {
  ACQUIRE_COMMUNICATOR(self, comm);
  TRY(CHECK_POINTER(commName));
  memcpy(commName, self->comm_rank.name, strlen(self->comm_rank.name) + 1);
  return HCCL_SUCCESS;
}

// The failure's message becomes the thread's, so that aclGetRecentErrMsg gives the cause.
HcclResult HcclGetCommAsyncError(HcclComm comm, HcclResult *asyncError) {
  ACQUIRE_COMMUNICATOR(self, comm);
  TRY(CHECK_POINTER(asyncError));
  *asyncError = bl_hccl_code(bl_mesh_status(self->mesh));
  return HCCL_SUCCESS;
}
