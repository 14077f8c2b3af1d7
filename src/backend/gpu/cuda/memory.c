// Device addresses are CUDA's own, which lie in the process's address space.
#include "backend/gpu/cuda/api.h"
#include "backend/gpu/cuda/parts.h"

enum { PINNED_PAGES = 1, ON_A_DEVICE = 1, READ_WRITE = 3 };

static bl_status allocate(size_t size, void **out_address) {
  return BL_CUDA(cuMemAlloc_v2, out_address, size);
}

static void deallocate(void *address, size_t size) {
  (void)size;
  (void)BL_CUDA_RESULT(cuMemFree_v2, address);
}

static bl_status allocate_pinned(size_t size, void **out_address) {
  return BL_CUDA(cuMemHostAlloc, out_address, size, 0);
}

static void deallocate_pinned(void *address, size_t size) {
  (void)size;
  (void)BL_CUDA_RESULT(cuMemFreeHost, address);
}

static void *reserve(size_t size, size_t alignment, void *hint) {
  void *address = NULL, *wanted = (uintptr_t)hint % alignment == 0 ? hint : NULL;
  const int result = BL_CUDA_RESULT(cuMemAddressReserve, &address, size, alignment, wanted, 0);
  return result == CUDA_SUCCESS ? address : NULL;
}

static void unreserve(void *address, size_t size) {
  (void)BL_CUDA_RESULT(cuMemAddressFree, address, size);
}

static bl_status create_pages(size_t size, void **out_pages) {
  const bl_cuda_page_properties properties = {.type = PINNED_PAGES,
                                              .location = {ON_A_DEVICE, bl_cuda.device}};
  return BL_CUDA(cuMemCreate, out_pages, size, &properties, 0);
}

static void destroy_pages(void *pages, size_t size) {
  (void)size;
  (void)BL_CUDA_RESULT(cuMemRelease, pages);
}

static void unmap(void *address, void *pages, size_t size) {
  (void)pages;
  (void)BL_CUDA_RESULT(cuMemUnmap, address, size);
}

static bl_status map(void *address, void *pages, size_t size) {
  BL_TRY(BL_CUDA(cuMemMap, address, size, 0, pages, 0));
  const bl_cuda_access access = {{ON_A_DEVICE, bl_cuda.device}, READ_WRITE};
  const bl_status status = BL_CUDA(cuMemSetAccess, address, size, &access, 1);
  if (status != BL_OK) unmap(address, pages, size);
  return status;
}

const bl_memory_backend bl_cuda_memory = {
    .allocate = allocate,
    .deallocate = deallocate,
    .allocate_pinned = allocate_pinned,
    .deallocate_pinned = deallocate_pinned,
    .reserve = reserve,
    .unreserve = unreserve,
    .create_pages = create_pages,
    .destroy_pages = destroy_pages,
    .map = map,
    .unmap = unmap,
};
