// A compiled model is refused with a code and a printable message, or else all that its manifest
// says can be used. The bytes are tried as a whole file, as a graph, and as a manifest behind a
// sound header.
#include "model/container.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "fuzz/fuzz.h"
#include "model/external_data.h"

enum { HEADER_SIZE = 28 };

static void use(const bl_manifest *manifest) {
  REQUIRE(manifest->input_count < manifest->tensor_count, "there is an output");
  REQUIRE(manifest->largest_gear < manifest->gear_count, "the default gear exists");
  for (size_t i = 0; i < manifest->tensor_count; i++) {
    const bl_model_tensor *tensor = &manifest->tensors[i];
    const bool is_input = i < manifest->input_count;
    REQUIRE(is_printable(tensor->label), "a name cannot drive a terminal");
    REQUIRE(is_input || tensor->value, "an output is a value of the graph");
    REQUIRE(tensor->lowest.rank == tensor->highest.rank, "each axis has both bounds");
    for (size_t gear = 0; gear < manifest->gear_count; gear++) {
      const bl_model_shape shape = manifest->gears[gear].shapes[i];
      size_t size = 0;
      REQUIRE(strchr(bl_model_shape_label(shape).text, ']'), "a shape prints whole");
      REQUIRE(bl_model_shape_size(shape, tensor->type, &size) || !is_input || tensor->lowest.rank,
              "an input's size is known, unless the program gives its shape");
    }
  }
}

static bl_status try_file(const void *bytes, size_t size) {
  bl_container in_memory = {0}, from_file = {0};
  const bl_status status = bl_container_open(bytes, size, &in_memory);
  const int code = status == BL_OK ? 0 : bl_error_details()->code;
  if (status == BL_OK) use(in_memory.manifest);
  REQUIRE(status == BL_OK || (code != 0 && is_printable(bl_error_message())), "a refusal is clear");
  REQUIRE(bl_container_read(file_with(bytes, size), &from_file) == status &&
              (status == BL_OK || bl_error_details()->code == code),
          "a file and its bytes fare alike");
  bl_container_close(&in_memory);
  bl_container_close(&from_file);
  return status;
}

static void try_graph(const uint8_t *data, size_t size) {
  // A graph, with a weight, with an entry of external data.
  static const uint8_t EXTERNAL[] = {7 << 3 | 2, 4, 5 << 3 | 2, 2, 13 << 3 | 2, 0};
  if (!bl_onnx_is_self_contained(data, size)) return;
  char *longer = malloc(size + sizeof EXTERNAL);
  REQUIRE(longer, "there is memory");
  memcpy(mempcpy(longer, data, size), EXTERNAL, sizeof EXTERNAL);
  REQUIRE(!bl_onnx_is_self_contained(longer, size + sizeof EXTERNAL), "nothing hides what follows");
  free(longer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  try_graph(data, size);
  (void)try_file(data, size);
  const uint32_t numbers[] = {1, (uint32_t)crc32_z(0, data, size), (uint32_t)size, 0, 0};
  char *file = malloc(HEADER_SIZE + size);
  REQUIRE(file, "there is memory");
  memcpy(mempcpy(mempcpy(file, "BELAY.OM", 8), numbers, sizeof numbers), data, size);
  if (try_file(file, HEADER_SIZE + size) == BL_OK) {
    REQUIRE(try_file(file, HEADER_SIZE + size - 1) != BL_OK, "a file that is cut short is refused");
    file[numbers[1] % (HEADER_SIZE + size)] ^= 1;
    REQUIRE(try_file(file, HEADER_SIZE + size) != BL_OK, "a changed bit is noticed");
  }
  free(file);
  return 0;
}
