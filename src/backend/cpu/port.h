// A port moves tiles between an operand, in any layout and type, and the dense blocks that kernels
// use. Where the operand already is such a block, nothing is moved.
// An open port is constant, so threads share it; each passes its own scratch.
#ifndef BELAY_BACKEND_CPU_PORT_H
#define BELAY_BACKEND_CPU_PORT_H

#include "backend/cpu/kernels.h"
#include "backend/cpu/tile.h"
#include "engine/compute.h"

typedef struct {
  bl_source source;
  bool streams;  // set by the caller to write past the caches
  int operand;
  int size;        // of an element of the operand
  int dense_size;  // of an element of the kernels' blocks
  int conversion_count;
  bl_convert_kernel *conversions[4];
  bl_block_kernel *copy_block;
  int64_t strides[2];  // in elements
  int64_t first_position;
  char *data;
  char constant[BL_WIDEST_VECTOR];  // a vector of it
} bl_port;

// Elements are converted to `via` and then to `dense`; a constant goes straight to `dense`.
void bl_port_open_input(bl_port *out_port, const bl_bound_step *bound, const bl_space *space,
                        int operand, bl_dtype via, bl_dtype dense);

// Elements are converted from `dense` to `via` and then to the operand's type.
void bl_port_open_output(bl_port *out_port, const bl_bound_step *bound, const bl_space *space,
                         int operand, bl_dtype dense, bl_dtype via);

// Returns the tile as a dense block: in the operand itself if possible, otherwise in `room`.
const char *bl_port_read(const bl_port *port, const bl_tile *tile, char *room, void *scratch);

// Likewise, but a tile of equal elements becomes a single vector.
bl_values bl_port_read_values(const bl_port *port, const bl_tile *tile, char *room, void *scratch);

// Where a kernel should put a tile for bl_port_write: in the operand itself, or else in `room`.
char *bl_port_destination(const bl_port *port, const bl_tile *tile, char *room);

void bl_port_write(const bl_port *port, const bl_tile *tile, const char *values, void *scratch);

// Whether a row of any length can pass without a slot of scratch.
bool bl_port_is_direct(const bl_port *port);

static inline char *bl_port_address(const bl_port *port, const bl_tile *tile) {
  return port->data + tile->offsets[port->operand] * port->size;
}

#endif
