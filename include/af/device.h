// The back end's device, and memory.
#ifndef AF_DEVICE_H
#define AF_DEVICE_H

#include "af/c_api.h"

#ifdef __cplusplus

#include "af/exception.h"
#include "af/traits.hpp"

namespace af {

inline void info() { detail::check(af_info()); }
inline int getDeviceCount() { return detail::get(af_get_device_count); }
inline int getDevice() { return detail::get(af_get_device); }
inline void setDevice(int device) { detail::check(af_set_device(device)); }
inline bool isDoubleAvailable(int device) { return detail::get(af_get_dbl_support, device); }
inline bool isHalfAvailable(int device) { return detail::get(af_get_half_support, device); }
inline void sync(int device = -1) { detail::check(af_sync(device)); }

// The text is to be freed with freeHost.
inline char *infoString(bool verbose = false) { return detail::get(af_info_string, verbose); }

inline void deviceInfo(char *name, char *platform, char *toolkit, char *compute) {
  detail::check(af_device_info(name, platform, toolkit, compute));
}

inline size_t getSizeOf(dtype type) { return detail::get(af_get_size_of, type); }

namespace detail {

// A size that is too large becomes negative, and is refused.
inline dim_t bytes_of(size_t count, size_t each) {
  dim_t bytes = 0;
  return __builtin_mul_overflow(count, each, &bytes) ? -1 : bytes;
}

}  // namespace detail

#define AF_DETAIL_ALLOCATOR(allocate, release, kind)                               \
  inline void *allocate(size_t count, dtype type) {                                \
    return detail::get(af_alloc_##kind, detail::bytes_of(count, getSizeOf(type))); \
  }                                                                                \
  template <typename Element>                                                      \
  Element *allocate(size_t count) {                                                \
    return static_cast<Element *>(allocate(count, detail::type_of<Element>()));    \
  }                                                                                \
  inline void release(const void *data) { detail::check(af_free_##kind(const_cast<void *>(data))); }
AF_DETAIL_ALLOCATOR(allocHost, freeHost, host)
AF_DETAIL_ALLOCATOR(pinned, freePinned, pinned)
AF_DETAIL_ALLOCATOR(alloc, free, device)
#undef AF_DETAIL_ALLOCATOR

inline void *allocV2(size_t bytes) { return alloc(bytes, u8); }
inline void freeV2(const void *data) { free(data); }

inline void deviceMemInfo(size_t *alloc_bytes, size_t *alloc_buffers, size_t *lock_bytes,
                          size_t *lock_buffers) {
  detail::check(af_device_mem_info(alloc_bytes, alloc_buffers, lock_bytes, lock_buffers));
}
inline void printMemInfo(const char *title = nullptr, int device = -1) {
  detail::check(af_print_mem_info(title, device));
}
inline void deviceGC() { detail::check(af_device_gc()); }
inline void setMemStepSize(size_t step) { detail::check(af_set_mem_step_size(step)); }
inline size_t getMemStepSize() { return detail::get(af_get_mem_step_size); }

}  // namespace af
#endif

#endif
