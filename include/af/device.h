// The back end's device, and host memory.
#ifndef AF_DEVICE_H
#define AF_DEVICE_H

#include "af/c_api.h"

#ifdef __cplusplus

#include "af/exception.h"

namespace af {

inline void info() { detail::check(af_info()); }
inline int getDeviceCount() { return detail::get(af_get_device_count); }
inline int getDevice() { return detail::get(af_get_device); }
inline void setDevice(int device) { detail::check(af_set_device(device)); }
inline bool isDoubleAvailable(int device) { return detail::get(af_get_dbl_support, device); }
inline bool isHalfAvailable(int device) { return detail::get(af_get_half_support, device); }
inline void sync(int device = -1) { detail::check(af_sync(device)); }
inline void freeHost(const void *data) { af_free_host(const_cast<void *>(data)); }

}  // namespace af
#endif

#endif
