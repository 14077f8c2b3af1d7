// Lets a pool allocator show `belay run --check` the pieces that it cuts from device or pinned
// memory. The macros do nothing without --check, and on a real toolkit too, so a project may keep a
// copy of this file.
#ifndef BELAY_POOL_H
#define BELAY_POOL_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// These are in Belay's libascendcl. Call them through the macros.
__attribute__((weak, visibility("default"))) void belay_pool_taken(const void *address,
                                                                   size_t size);
__attribute__((weak, visibility("default"))) void belay_pool_returned(const void *address);

#ifdef __cplusplus
}
#endif

// The pool has lent out `size` bytes, which count as never written. They replace any pieces that
// they overlap. Both macros ignore a null address.
#define BELAY_POOL_TAKEN(address, size) \
  (belay_pool_taken ? belay_pool_taken(address, size) : (void)0)

// The pool has got the piece back. Work that is queued already may go on using it.
#define BELAY_POOL_RETURNED(address) (belay_pool_returned ? belay_pool_returned(address) : (void)0)

#endif
