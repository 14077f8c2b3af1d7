// The AscendCL plumbing that both examples share.
#ifndef EXAMPLES_KERNELS_DEVICE_ARRAY_H
#define EXAMPLES_KERNELS_DEVICE_ARRAY_H

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "acl/acl.h"

inline void check(aclError error) {
  if (error == ACL_SUCCESS) return;
  std::fprintf(stderr, "error %d: %s\n", error, aclGetRecentErrMsg());
  std::exit(EXIT_FAILURE);
}

struct Session {
  Session() {
    check(aclInit(nullptr));
    check(aclrtSetDevice(0));
    check(aclrtCreateStream(&stream));
  }
  Session(const Session &) = delete;
  ~Session() {
    check(aclrtDestroyStream(stream));
    check(aclrtResetDevice(0));
    check(aclFinalize());
  }

  aclrtStream stream = nullptr;
};

template <class T>
struct DeviceArray {
  explicit DeviceArray(size_t count) : bytes(count * sizeof(T)) {
    check(aclrtMalloc(&address, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
  }
  explicit DeviceArray(const std::vector<T> &values) : DeviceArray(values.size()) {
    check(aclrtMemcpy(address, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE));
  }
  DeviceArray(const DeviceArray &) = delete;
  ~DeviceArray() { check(aclrtFree(address)); }

  std::vector<T> Download() const {
    std::vector<T> values(bytes / sizeof(T));
    check(aclrtMemcpy(values.data(), bytes, address, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
    return values;
  }

  size_t bytes;
  void *address = nullptr;
};

#endif
