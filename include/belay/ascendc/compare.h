// Comparisons, which give a bit for each element, and selection by such bits.
#ifndef BELAY_ASCENDC_COMPARE_H
#define BELAY_ASCENDC_COMPARE_H

#include "belay/ascendc/repeat.h"

namespace AscendC {
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
}  // namespace AscendC

namespace belay {

inline void Relate(const char *name, belay_ac_place bits, belay_ac_operand a, belay_ac_operand b,
                   AscendC::CMPMODE mode, const belay_ac_extent &extent) {
  const belay_ac_operand sources[] = {a, b};
  belay_ac_compare(name, bits, sources, static_cast<int32_t>(mode), &extent);
}

inline void Choose(belay_ac_operand dst, belay_ac_place bits, belay_ac_operand a,
                   belay_ac_operand b, AscendC::SELMODE mode, const belay_ac_extent &extent) {
  const belay_ac_operand operands[] = {dst, a, b};
  belay_ac_select(bits, mode == AscendC::SELMODE::VSEL_CMPMASK_SPR, operands, &extent);
}

}  // namespace belay

namespace AscendC {

template <class T, class U>
void Compare(const LocalTensor<U> &dst, const LocalTensor<T> &src0, const LocalTensor<T> &src1,
             CMPMODE mode, uint32_t count) {
  belay::Relate("Compare", dst.Place(), belay::Operand(src0), belay::Operand(src1), mode,
                belay::First(count));
}

template <class T, class U, bool isSetMask = true>
void Compare(const LocalTensor<U> &dst, const LocalTensor<T> &src0, const LocalTensor<T> &src1,
             CMPMODE mode, belay::Mask mask, int32_t repeats, const BinaryRepeatParams &strides) {
  belay::Relate("Compare", dst.Place(), BELAY_SRC(src0, strides, 0), BELAY_SRC(src1, strides, 1),
                mode, mask.Repeated(repeats, isSetMask));
}

template <class T, class U>
void CompareScalar(const LocalTensor<U> &dst, const LocalTensor<T> &src, belay::Same<T> scalar,
                   CMPMODE mode, uint32_t count) {
  belay::Relate("CompareScalar", dst.Place(), belay::Operand(src), belay::Scalar(scalar), mode,
                belay::First(count));
}

template <class T, class U, bool isSetMask = true>
void CompareScalar(const LocalTensor<U> &dst, const LocalTensor<T> &src, belay::Same<T> scalar,
                   CMPMODE mode, belay::Mask mask, int32_t repeats,
                   const UnaryRepeatParams &strides) {
  belay::Relate("CompareScalar", dst.Place(), BELAY_SRC(src, strides, ), belay::Scalar(scalar),
                mode, mask.Repeated(repeats, isSetMask));
}

#define BELAY_SELECT(Second, second)                                                             \
  template <class T, class U, bool isSetMask = true>                                             \
  void Select(const LocalTensor<T> &dst, const LocalTensor<U> &bits, const LocalTensor<T> &src0, \
              const Second &src1, SELMODE mode, belay::Mask mask, int32_t repeats,               \
              const BinaryRepeatParams &strides) {                                               \
    belay::Choose(BELAY_DST(dst, strides), bits.Place(), BELAY_SRC(src0, strides, 0), second,    \
                  mode, mask.Repeated(repeats, isSetMask));                                      \
  }                                                                                              \
  template <class T, class U>                                                                    \
  void Select(const LocalTensor<T> &dst, const LocalTensor<U> &bits, const LocalTensor<T> &src0, \
              const Second &src1, SELMODE mode, uint32_t count) {                                \
    [[maybe_unused]] constexpr BinaryRepeatParams strides;                                       \
    belay::Choose(belay::Operand(dst), bits.Place(), belay::Operand(src0), second, mode,         \
                  belay::First(count));                                                          \
  }
BELAY_SELECT(LocalTensor<T>, BELAY_SRC(src1, strides, 1))
BELAY_SELECT(belay::Same<T>, belay::Scalar(src1))
#undef BELAY_SELECT

}  // namespace AscendC

#endif
