// BL_MATMUL of plain matrices, where no library does it. Each line is one product of the batch,
// and a group makes one tile of it.
#include "backend/gpu/kernels/product_tile.h"

INLINE void run(const gpu_call *call, LOCAL local_memory *shared) {
  const uint64_t band = own_band(call), tiles_down = count_tiles(call, ROWS);
  const product p = {start_of_line(call, band / tiles_down),
                     {LENGTH(ROWS), LENGTH(COLUMNS), LENGTH(DEPTHS)},
                     ACCESS(ADDEND) != GPU_ABSENT};
  multiply_tile(call, shared, &p, band % tiles_down * TILE);
}
