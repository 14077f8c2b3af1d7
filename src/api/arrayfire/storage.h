// The device memory behind arrays. Like sessions, this is part of libbelay, and needs their lock.
// Functions that take or free memory need the session that was entered last.
#ifndef BELAY_API_ARRAYFIRE_STORAGE_H
#define BELAY_API_ARRAYFIRE_STORAGE_H

#include <sys/queue.h>

#include "api/arrayfire/session.h"

typedef struct bl_af_recipe bl_af_recipe;

// One allocation, which any number of arrays view. It is *pending* while it has a recipe.
typedef struct bl_af_storage {
  bl_af_session *session;
  char *address;  // NULL until it is reserved
  size_t size;
  size_t first_size;  // before it was rounded up
  int64_t users;      // handles, plans and recipes
  int64_t readers;    // the recipes among those
  bl_af_recipe *recipe;
  bool is_locked;                   // the program may hold its address, so it outlives its users
  uint64_t census;                  // the latest that counted it
  TAILQ_ENTRY(bl_af_storage) link;  // among the session's pending ones
} bl_af_storage;

typedef struct {
  bl_af_storage *storage;  // NULL for a constant
  bl_tensor view;
} bl_af_value;

enum { BL_AF_MOST_OPERANDS = 3 };

// Adds the steps that write `out`, which overlaps no operand. An operand that is absent is 1.
#define BL_AF_STEPS(name)                                                                     \
  void name(bl_plan *plan, __attribute__((unused)) bl_expression expression,                  \
            __attribute__((unused)) bl_dtype dtype, const bl_tensor *out, const bl_tensor *a, \
            __attribute__((unused)) const bl_tensor *b,                                       \
            __attribute__((unused)) const bl_tensor *c)
typedef BL_AF_STEPS(bl_af_steps);

// An element-wise operation that has yet to be done.
struct bl_af_recipe {
  bl_af_steps *steps;
  bl_expression expression;  // for `steps`, as is the type to work in
  bl_dtype dtype;
  bool was_fused;  // some plan has worked out the result without keeping it
  bl_tensor result;
  int operand_count;
  bl_af_value operands[BL_AF_MOST_OPERANDS];
};

// Has one user, and no memory yet. It keeps a copy of `recipe`, which may be NULL.
BL_SHARED bl_status bl_af_storage_create(bl_af_session *session, size_t size,
                                         const bl_af_recipe *recipe, bl_af_storage **out_storage);

// Gives it memory. Unless that must be `idle`, queued launches may still be using it, so only later
// launches may write to it.
BL_SHARED bl_status bl_af_storage_reserve(bl_af_storage *storage, bool idle);

// These give up its memory, or its recipe, if it has that.
BL_SHARED void bl_af_storage_unreserve(bl_af_storage *storage);
BL_SHARED void bl_af_storage_drop_recipe(bl_af_storage *storage);

// Drops one user. Accepts NULL.
BL_SHARED void bl_af_storage_release(bl_af_storage *storage);

// Whether the pending operands of `recipe` are too many for one plan, or keep too much memory
// alive.
BL_SHARED bool bl_af_recipe_is_overgrown(bl_af_session *session, const bl_af_recipe *recipe);

// A pending storage that a handle views, and whose operands have come to keep too much memory alive
// since it was made; or NULL. It only searches once the memory in use has grown by a share.
BL_SHARED bl_af_storage *bl_af_next_hoarder(bl_af_session *session);

// The storage has memory. Unlocking frees one that has no users.
BL_SHARED bl_status bl_af_storage_lock(bl_af_storage *storage);
BL_SHARED void bl_af_storage_unlock(bl_af_storage *storage);

// The locked storage that starts at `address`, or NULL.
BL_SHARED bl_af_storage *bl_af_locked_at(bl_af_session *session, void *address);

typedef struct {
  size_t bytes, buffers;  // in use
  size_t spare_bytes, spare_buffers;
  size_t step;  // sizes are rounded up to this
} bl_af_memory_use;

// The caller may change the step.
BL_SHARED bl_af_memory_use *bl_af_session_memory(bl_af_session *session);

// Accepts NULL.
BL_SHARED void bl_af_drop_spares(bl_af_session *session);

#endif
