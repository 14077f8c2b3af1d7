#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "api/arrayfire/session_state.h"
#include "device/memory/allocation.h"
#include "device/observer.h"

bl_af_memory_use *bl_af_session_memory(bl_af_session *session) { return &session->use; }

static void free_memory(const bl_af_session *session, char *address) {
  if (bl_af_stream_of(session)) (void)bl_free_device(address, "an array");
}

static bl_af_spare take_spare(bl_af_session *session, size_t place) {
  const bl_af_spare taken = session->spares[place];
  memmove(&session->spares[place], &session->spares[place + 1],
          (--session->use.spare_buffers - place) * sizeof taken);
  session->use.spare_bytes -= taken.size;
  return taken;
}

void bl_af_drop_spares(bl_af_session *session) {
  while (session && session->use.spare_buffers > 0) {
    free_memory(session, take_spare(session, 0).address);
  }
}

// The newest that wastes at most a fifth of itself, as it is the likeliest to be in a cache.
static int find_spare(const bl_af_session *session, size_t size, bool idle) {
  for (int place = (int)session->use.spare_buffers - 1; place >= 0; place--) {
    const bl_af_spare *spare = &session->spares[place];
    const bool fits = spare->size >= size && spare->size - size <= size / 4;
    if (fits && (!idle || spare->launches <= session->finished)) return place;
  }
  return -1;
}

// As in ArrayFire, the host may use a device pointer of the CPU back end, so no check hides it.
static bl_status allocate(size_t size, void **out_address) {
  if (bl_allocate_unhidden(0, size, 0, out_address) == BL_OK) return BL_OK;
  bl_error_clear();
  for (int backend = 0; backend < BL_BACKEND_COUNT; backend++) {
    bl_af_drop_spares(bl_af_sessions[backend]);
  }
  return bl_allocate_unhidden(0, size, 0, out_address);
}

bl_status bl_af_storage_reserve(bl_af_storage *storage, bool idle) {
  bl_af_session *session = storage->session;
  bl_af_spare memory = {.size = BL_ROUND_UP(storage->size, session->use.step)};
  const int place = find_spare(session, memory.size, idle);
  if (place >= 0) {
    memory = take_spare(session, place);
  } else {
    BL_TRY(allocate(memory.size, (void **)&memory.address));
  }
  storage->address = memory.address;
  storage->size = memory.size;
  session->use.bytes += memory.size;
  session->use.buffers++;
  return BL_OK;
}

void bl_af_storage_unreserve(bl_af_storage *storage) {
  bl_af_session *session = storage->session;
  const bl_af_spare memory = {storage->address, storage->size, session->launches};
  if (!memory.address) return;
  storage->address = NULL;
  session->use.bytes -= memory.size;
  session->use.buffers--;
  session->least_bytes = BL_MIN(session->least_bytes, session->use.bytes);
  if (memory.size > session->spare_limit || !bl_af_stream_of(session)) {
    free_memory(session, memory.address);
    return;
  }
  while (session->use.spare_buffers == BL_AF_MOST_SPARES ||
         session->use.spare_bytes + memory.size > session->spare_limit) {
    free_memory(session, take_spare(session, 0).address);
  }
  session->spares[session->use.spare_buffers++] = memory;
  session->use.spare_bytes += memory.size;
}

bl_status bl_af_storage_create(bl_af_session *session, size_t size, const bl_af_recipe *recipe,
                               bl_af_storage **out_storage) {
  bl_af_storage *storage = malloc(sizeof *storage + (recipe ? sizeof *recipe : 0));
  if (!storage) return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for an array");
  *storage =
      (bl_af_storage){.session = session, .size = BL_MAX(size, 1), .first_size = size, .users = 1};
  if (recipe) {
    storage->recipe = memcpy(storage + 1, recipe, sizeof *recipe);
    TAILQ_INSERT_TAIL(&session->pending, storage, link);
    session->pending_count++;
  }
  for (int i = 0; recipe && i < recipe->operand_count; i++) {
    bl_af_storage *operand = recipe->operands[i].storage;
    if (!operand) continue;
    operand->users++;
    operand->readers++;
  }
  *out_storage = storage;
  return BL_OK;
}

void bl_af_storage_drop_recipe(bl_af_storage *storage) {
  const bl_af_recipe *recipe = storage->recipe;
  if (!recipe) return;
  storage->recipe = NULL;
  TAILQ_REMOVE(&storage->session->pending, storage, link);
  storage->session->pending_count--;
  for (int i = 0; i < recipe->operand_count; i++) {
    bl_af_storage *operand = recipe->operands[i].storage;
    if (operand) operand->readers--;
    bl_af_storage_release(operand);
  }
}

void bl_af_storage_release(bl_af_storage *storage) {
  if (!storage || --storage->users > 0 || storage->is_locked) return;
  bl_af_storage_drop_recipe(storage);
  bl_af_storage_unreserve(storage);
  free(storage);
}

typedef struct {
  uint64_t number;
  int recipes;
  size_t orphan_bytes;  // of the memory that only recipes use
} census;

static void count_operands(census *self, const bl_af_recipe *recipe) {
  self->recipes++;
  for (int i = 0; i < recipe->operand_count; i++) {
    bl_af_storage *operand = recipe->operands[i].storage;
    if (!operand || operand->census == self->number) continue;
    operand->census = self->number;
    if (operand->recipe) {
      count_operands(self, operand->recipe);
    } else if (operand->users == operand->readers) {
      self->orphan_bytes += operand->size;
    }
  }
}

// `bytes` is the size that the memory kept alive is measured against.
static bool is_overgrown(bl_af_session *session, const bl_af_recipe *recipe, size_t bytes) {
  enum { MOST_RECIPES = 64, MOST_ORPHANS = 4, NEGLIGIBLE_BYTES = 64 << 10 };
  census all = {.number = ++session->censuses};
  count_operands(&all, recipe);
  return all.recipes > MOST_RECIPES ||
         all.orphan_bytes > BL_MIN(MOST_ORPHANS * bytes + NEGLIGIBLE_BYTES, session->spare_limit);
}

bool bl_af_recipe_is_overgrown(bl_af_session *session, const bl_af_recipe *recipe) {
  return is_overgrown(session, recipe,
                      bl_tensor_count(&recipe->result) * bl_dtype_size(recipe->dtype));
}

bl_af_storage *bl_af_next_hoarder(bl_af_session *session) {
  enum { GROWTH_SHARE = 4, LEAST_GROWTH = 16 << 20 };
  const size_t least = session->least_bytes;
  if (session->use.bytes > least + BL_MAX(least / GROWTH_SHARE, LEAST_GROWTH)) {
    session->least_bytes = session->use.bytes;
    session->unsearched = session->pending_count;
  }
  while (session->unsearched > 0) {
    session->unsearched--;
    bl_af_storage *storage = TAILQ_FIRST(&session->pending);
    if (!storage) continue;
    TAILQ_REMOVE(&session->pending, storage, link);
    TAILQ_INSERT_TAIL(&session->pending, storage, link);
    if (storage->users > storage->readers &&
        is_overgrown(session, storage->recipe, storage->size)) {
      return storage;
    }
  }
  return NULL;
}

static int compare_addresses(const void *left, const void *right) {
  const uintptr_t a = (uintptr_t)((const bl_af_storage *)left)->address;
  const uintptr_t b = (uintptr_t)((const bl_af_storage *)right)->address;
  return (a > b) - (a < b);
}

bl_status bl_af_storage_lock(bl_af_storage *storage) {
  if (!tsearch(storage, &storage->session->locked, compare_addresses)) {
    return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory to lock an array");
  }
  storage->is_locked = true;
  BL_EMIT(written_unseen, (uintptr_t)storage->address, storage->size);
  return BL_OK;
}

void bl_af_storage_unlock(bl_af_storage *storage) {
  tdelete(storage, &storage->session->locked, compare_addresses);
  storage->is_locked = false;
  storage->users++;
  bl_af_storage_release(storage);
}

bl_af_storage *bl_af_locked_at(bl_af_session *session, void *address) {
  bl_af_storage *const *found =
      tfind(&(bl_af_storage){.address = address}, &session->locked, compare_addresses);
  return found ? *found : NULL;
}
