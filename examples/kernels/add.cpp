// z = x + y, tile by tile with double buffering. `length` is a multiple of 8.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int64_t TILE = 2048;

extern "C" __global__ __aicore__ void add_custom(GM_ADDR xAddr, GM_ADDR yAddr, GM_ADDR zAddr,
                                                 int64_t length) {
  GlobalTensor<float> x, y, z;
  x.SetGlobalBuffer((__gm__ float *)xAddr, length);
  y.SetGlobalBuffer((__gm__ float *)yAddr, length);
  z.SetGlobalBuffer((__gm__ float *)zAddr, length);
  TPipe pipe;
  TQue<TPosition::VECIN, 2> xQueue, yQueue;
  TQue<TPosition::VECOUT, 2> zQueue;
  pipe.InitBuffer(xQueue, 2, TILE * sizeof(float));
  pipe.InitBuffer(yQueue, 2, TILE * sizeof(float));
  pipe.InitBuffer(zQueue, 2, TILE * sizeof(float));

  const int64_t share = Ceil(length, TILE * GetBlockNum()) * TILE, first = GetBlockIdx() * share;
  for (int64_t at = first; at < first + share && at < length; at += TILE) {
    const uint32_t count = length - at < TILE ? length - at : TILE;
    LocalTensor<float> xTile = xQueue.AllocTensor<float>(), yTile = yQueue.AllocTensor<float>();
    DataCopy(xTile, x[at], count);
    DataCopy(yTile, y[at], count);
    xQueue.EnQue(xTile);
    yQueue.EnQue(yTile);

    xTile = xQueue.DeQue<float>();
    yTile = yQueue.DeQue<float>();
    LocalTensor<float> zTile = zQueue.AllocTensor<float>();
    Add(zTile, xTile, yTile, count);
    zQueue.EnQue(zTile);
    xQueue.FreeTensor(xTile);
    yQueue.FreeTensor(yTile);

    zTile = zQueue.DeQue<float>();
    DataCopy(z[at], zTile, count);
    zQueue.FreeTensor(zTile);
  }
}
