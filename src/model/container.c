#include "model/container.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "acl/acl_base.h"
#include "base/printable.h"
#include "model/external_data.h"

enum { VERSION = 1, LARGEST_MANIFEST = 16 << 20 };

// Little-endian, as every processor is that Belay runs on.
typedef struct {
  char magic[8];
  uint32_t version;
  uint32_t checksum;  // CRC-32 of all that follows the header
  uint32_t manifest_size, graph_size, probes_size;
} header;

#define REFUSE(acl_code, ...) \
  (bl_error_set(__VA_ARGS__), bl_error_details()->code = (acl_code), BL_INVALID_ARGUMENT)

// `start` has the first bytes of the `size` that there are.
static bl_status read_header(const void *start, uint64_t size, header *out) {
  *out = (header){0};
  memcpy(out, start, BL_MIN(size, sizeof *out));
  if (memcmp(out->magic, "IMOD", 4) == 0) {
    return REFUSE(ACL_ERROR_PARSE_MODEL,
                  "this model is from the vendor's converter, and holds a chip's machine code; "
                  "convert the ONNX model again with Belay's atc");
  }
  if (memcmp(out->magic, "BELAY.OM", sizeof out->magic) != 0) {
    return REFUSE(ACL_ERROR_PARSE_MODEL,
                  "this is no compiled model; make one from an ONNX model with Belay's atc");
  }
  if (size >= sizeof *out && out->version != VERSION) {
    return REFUSE(ACL_ERROR_PARSE_MODEL,
                  "the model has version %" PRIu32
                  " of the format, and this Belay reads version %d; convert it again",
                  out->version, VERSION);
  }
  const uint64_t onnx_size = (uint64_t)out->graph_size + out->probes_size;
  if (out->manifest_size > LARGEST_MANIFEST || onnx_size > INT32_MAX) {
    return REFUSE(ACL_ERROR_MODEL_SIZE_INVALID,
                  "the model is too large: its graph may have 2 GiB, and its manifest 16 MiB");
  }
  const uint64_t stated = sizeof *out + out->manifest_size + onnx_size;
  if (size != stated) {
    return REFUSE(ACL_ERROR_MODEL_SIZE_INVALID,
                  "the model is damaged: it has %" PRIu64 " bytes, but should have %" PRIu64
                  "; copy or convert it again",
                  size, stated);
  }
  return BL_OK;
}

bl_status bl_container_open(const void *bytes, size_t size, bl_container *out) {
  header head;
  BL_TRY(read_header(bytes, size, &head));
  const char *body = (const char *)bytes + sizeof head;
  if (crc32_z(0, (const Bytef *)body, size - sizeof head) != head.checksum) {
    return REFUSE(ACL_ERROR_PARSE_MODEL,
                  "the model is damaged: its checksum is wrong; copy or convert it again");
  }
  const bl_status status = bl_manifest_parse(body, head.manifest_size, &out->manifest);
  if (status == BL_INVALID_ARGUMENT) {
    return REFUSE(ACL_ERROR_PARSE_MODEL, "the model is damaged: %s; convert it again",
                  bl_error_message());
  }
  BL_TRY(status);
  out->graph = body + head.manifest_size;
  out->graph_size = head.graph_size;
  out->probes_size = head.probes_size;
  if (!bl_onnx_is_self_contained(out->graph, out->graph_size) ||
      !bl_onnx_is_self_contained(out->graph + out->graph_size, out->probes_size)) {
    return REFUSE(ACL_ERROR_PARSE_MODEL,
                  "the model is damaged: its graph is malformed, or names data outside the model");
  }
  return BL_OK;
}

// The header comes first, so that no file is read for longer than it deserves. Nothing is mapped,
// since another process could then change or shorten what has been checked.
static bl_status read_file(FILE *file, bl_container *out) {
  struct stat facts;
  if (fstat(fileno(file), &facts) != 0 || !S_ISREG(facts.st_mode)) {
    return REFUSE(ACL_ERROR_INVALID_FILE, "it is not a regular file");
  }
  const size_t size = (size_t)facts.st_size;
  header start = {0}, checked;
  if (pread(fileno(file), &start, sizeof start, 0) < 0) {
    return REFUSE(ACL_ERROR_READ_MODEL_FAILURE, "%s", strerror(errno));
  }
  BL_TRY(read_header(&start, size, &checked));
  out->owned = malloc(size);
  if (!out->owned) return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for %zu bytes", size);
  if (fread(out->owned, 1, size, file) != size) {
    return REFUSE(ACL_ERROR_READ_MODEL_FAILURE, "%s",
                  ferror(file) ? strerror(errno) : "it shrank while it was being read");
  }
  return bl_container_open(out->owned, size, out);
}

bl_status bl_container_read(const char *path, bl_container *out) {
  // Opening a pipe would otherwise wait for its writer.
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  FILE *file = descriptor >= 0 ? fdopen(descriptor, "r") : NULL;
  const bl_status status =
      file ? read_file(file, out) : REFUSE(ACL_ERROR_INVALID_FILE, "%s", strerror(errno));
  if (file) {
    (void)fclose(file);
  } else if (descriptor >= 0) {
    close(descriptor);
  }
  if (status != BL_OK) {
    char quoted[BL_MESSAGE_SIZE / 2];
    (void)snprintf(quoted, sizeof quoted, "cannot load '%s'", path);
    bl_error_prefix(bl_make_printable(quoted));
  }
  return status;
}

void bl_container_close(bl_container *container) {
  bl_object_release((bl_object *)container->manifest);
  free(container->owned);
}
