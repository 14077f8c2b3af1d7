// The host's form of an f16 element: its bits.
#ifndef AF_HALF_H
#define AF_HALF_H

typedef struct {
  unsigned short data_;
} af_half;

#ifdef __cplusplus
namespace af {
using half = af_half;
}
#endif

#endif
