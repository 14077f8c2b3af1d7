// Choosing the calling thread's back end.
#ifndef AF_BACKEND_H
#define AF_BACKEND_H

#include "af/c_api.h"

#ifdef __cplusplus

#include "af/array.h"

namespace af {

inline void setBackend(Backend backend) { detail::check(af_set_backend(backend)); }
inline Backend getActiveBackend() { return detail::get(af_get_active_backend); }
inline Backend getBackendId(const array &in) { return detail::get(af_get_backend_id, in.get()); }
inline int getDeviceId(const array &in) { return detail::get(af_get_device_id, in.get()); }
inline unsigned getBackendCount() { return detail::get(af_get_backend_count); }

// The sum of the af_backend values that work on this machine.
inline int getAvailableBackends() { return detail::get(af_get_available_backends); }

}  // namespace af
#endif

#endif
