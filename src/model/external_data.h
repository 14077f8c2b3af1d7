// An ONNX tensor can name a file, or for ONNX Runtime even an address, to take its elements from.
// `atc` writes none that does, and no other may reach ONNX Runtime.
#ifndef BELAY_MODEL_EXTERNAL_DATA_H
#define BELAY_MODEL_EXTERNAL_DATA_H

#include <stdbool.h>
#include <stddef.h>

// Whether the bytes are a well-formed ONNX model that holds all its tensors itself.
bool bl_onnx_is_self_contained(const void *bytes, size_t size);

#endif
