// Which host memory is present on each device, and the copies between the two. The caller holds the
// session's lock.
#ifndef BELAY_API_OPENMP_TABLE_H
#define BELAY_API_OPENMP_TABLE_H

#include "api/openmp/arena.h"

#define BL_OMP_FOR_GOOD SIZE_MAX

// A pointer in mapped data whose device copy points to device memory. Copies leave it alone.
typedef struct {
  bl_range host;
  size_t count;
} bl_omp_attachment;

typedef struct {
  bl_range host;
  int device;
  uintptr_t address;    // on the device
  bl_omp_block *block;  // NULL for a `declare target` variable or associated memory
  uint8_t *states;      // when checking, one for each byte
  size_t references;    // or BL_OMP_FOR_GOOD
  bl_range_map attachments;
  const void *made_by;  // a return address; NULL for a `declare target` variable
  // Constructs are numbered. One changes the count once, however many of its items share it.
  uint64_t made_in, counted_in;
} bl_omp_mapping;

// Enters the `declare target` variables.
void bl_omp_table_create(void);

const bl_range_map *bl_omp_table_of(int device);

// A mapping that overlaps the bytes, or NULL. With a size of 0, it holds `host` or ends there.
bl_omp_mapping *bl_omp_mapping_over(int device, uintptr_t host, size_t size);

static inline bool bl_omp_mapping_holds(const bl_omp_mapping *self, uintptr_t host, size_t size) {
  return host >= self->host.start && host + size <= bl_range_end(&self->host);
}

static inline uintptr_t bl_omp_translate(const bl_omp_mapping *self, uintptr_t host) {
  return self->address + (host - self->host.start);
}

// The bytes must be absent. The mapping starts with no references, and takes over `block`, which
// may be NULL.
bl_omp_mapping *bl_omp_mapping_add(int device, uintptr_t host, size_t size, uintptr_t address,
                                   bl_omp_block *block, const void *caller);
void bl_omp_mapping_remove(bl_omp_mapping *self, const void *caller);

void bl_omp_copy_in(bl_omp_mapping *self, uintptr_t host, size_t size, const void *caller);
void bl_omp_copy_out(bl_omp_mapping *self, uintptr_t host, size_t size, size_t alignment,
                     const void *caller);

// `pointer` is the host address of a pointer in the mapping. When its last attachment goes, the
// device's copy gets the host's value again.
void bl_omp_attach(bl_omp_mapping *self, uintptr_t pointer, uintptr_t value, const void *caller);
void bl_omp_detach(bl_omp_mapping *self, uintptr_t pointer, const void *caller);

#endif
