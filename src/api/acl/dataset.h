// A model's list of input or output buffers. The program uses one from one thread at a time.
#ifndef BELAY_API_ACL_DATASET_H
#define BELAY_API_ACL_DATASET_H

#include "api/acl/model_entry.h"
#include "model/outcome.h"

typedef struct {
  aclDataBuffer *buffer;  // the program's, which may have destroyed it
  aclTensorDesc *given;   // likewise, or NULL
  int64_t *dims;          // a copy of those of `given`
  int rank;
  aclTensorDesc *made;  // describes the output of a run; the dataset's own
} bl_dataset_entry;

typedef struct {
  bl_object object;
  size_t count, capacity;
  bl_dataset_entry *entries;
  uint32_t geared_model;  // the one for which `gear` was chosen, or 0
  size_t gear;
  bl_model_outcome *outcome;  // of the latest run whose outputs it holds, or NULL
} bl_dataset;

static inline bl_status bl_dataset_find(const aclmdlDataset *handle, const char *name,
                                        bl_dataset **out) {
  return bl_acl_find(BL_HANDLE_DATASET, handle, name, (void *)out);
}

#endif
