// What belay/pool.h declares. Only the checks listen.
#include "belay/pool.h"

#include "device/observer.h"

void belay_pool_taken(const void *address, size_t size) {
  if (address) BL_EMIT(piece_taken, address, size);
}

void belay_pool_returned(const void *address) {
  if (address) BL_EMIT(piece_returned, address);
}
