#include "model/external_data.h"

#include <stdint.h>

// The messages of onnx.proto that can lead to a tensor.
typedef enum { OTHER, MODEL, TRAINING, FUNCTION, GRAPH, NODE, ATTRIBUTE, SPARSE, TENSOR } message;

enum { FIELDS = 26, EXTERNAL_DATA = 13, DEEPEST = 100 };
enum { VARINT = 0, FIXED64 = 1, DELIMITED = 2, FIXED32 = 5 };

// What each field of a message holds, by its number.
static const uint8_t MEMBERS[TENSOR + 1][FIELDS] = {
    [MODEL] = {[7] = GRAPH, [20] = TRAINING, [25] = FUNCTION},
    [TRAINING] = {[1] = GRAPH, [2] = GRAPH},
    [FUNCTION] = {[7] = NODE, [11] = ATTRIBUTE},
    [GRAPH] = {[1] = NODE, [5] = TENSOR, [15] = SPARSE},
    [NODE] = {[5] = ATTRIBUTE},
    [ATTRIBUTE] =
        {[5] = TENSOR, [6] = GRAPH, [10] = TENSOR, [11] = GRAPH, [22] = SPARSE, [23] = SPARSE},
    [SPARSE] = {[1] = TENSOR, [2] = TENSOR},
};

static bool take_varint(const uint8_t **at, const uint8_t *end, uint64_t *out) {
  *out = 0;
  for (int shift = 0; shift < 64 && *at < end; shift += 7) {
    const uint8_t byte = *(*at)++;
    *out |= (uint64_t)(byte & 0x7F) << shift;
    if (byte < 0x80) return true;
  }
  return false;
}

static bool is_self_contained(message kind, const uint8_t *at, const uint8_t *end, int depth) {
  while (at < end) {
    uint64_t tag = 0, number = 0;
    // Protobuf drops a tag's high bits, which could disguise a field.
    if (!take_varint(&at, end, &tag) || tag > UINT32_MAX || depth > DEEPEST) return false;
    const uint64_t field = tag >> 3, wire = tag & 7;
    if (kind == TENSOR && field == EXTERNAL_DATA) return false;
    const bool is_fixed = wire == FIXED32 || wire == FIXED64;
    if (!is_fixed && (wire > DELIMITED || !take_varint(&at, end, &number))) return false;
    const uint64_t size = wire == FIXED32 ? 4 : wire == FIXED64 ? 8 : wire == VARINT ? 0 : number;
    if (size > (uint64_t)(end - at)) return false;
    const message member = wire == DELIMITED && field < FIELDS ? MEMBERS[kind][field] : OTHER;
    if (member != OTHER && !is_self_contained(member, at, at + size, depth + 1)) return false;
    at += size;
  }
  return true;
}

bool bl_onnx_is_self_contained(const void *bytes, size_t size) {
  return is_self_contained(MODEL, bytes, (const uint8_t *)bytes + size, 0);
}
