// Sorting on the chips before A2, which works on proposals: records of 8 elements, whose fifth is
// the score.
#ifndef BELAY_ASCENDC_PROPOSAL_H
#define BELAY_ASCENDC_PROPOSAL_H

#include "belay/ascendc/rearrange.h"

namespace belay {

template <class T>
struct Proposal {
  T fields[8];
  bool Outranks(const Proposal &other) const { return fields[4] > other.fields[4]; }
};

template <class T>
Proposal<T> *Proposals(const char *name, const AscendC::LocalTensor<T> &tensor, int64_t count,
                       bool writes) {
  return Reach(name, tensor.template ReinterpretCast<Proposal<T>>(), count, writes);
}

inline int32_t ProposalField(int32_t field) {
  if (field < 0 || field > 5)
    belay_ac_trap("a proposal's field is %d; it must be from 0 to 5", field);
  return field;
}

}  // namespace belay

namespace AscendC {

struct MrgSort4Info {
  MrgSort4Info(const uint16_t lengths[4], bool suspends, uint16_t valid, uint16_t repeats)
      : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
        ifExhaustedSuspension(suspends),
        validBit(valid),
        repeatTimes(repeats) {}
  uint16_t elementLengths[4];
  bool ifExhaustedSuspension;
  uint16_t validBit, repeatTimes;
};

template <class T>
struct MrgSortSrcList {
  LocalTensor<T> src1, src2, src3, src4;
};

// A repeat is 16 proposals.
template <class T>
void Concat(const LocalTensor<T> &dst, const LocalTensor<T> &src, int32_t repeats, int32_t field) {
  const T *in = belay::Reach("Concat", src, 16 * repeats, false);
  belay::Proposal<T> *out = belay::Proposals("Concat", dst, 16 * repeats, true);
  for (int i = 0; out && i < 16 * repeats; i++) out[i].fields[belay::ProposalField(field)] = in[i];
}

template <class T>
void Extract(const LocalTensor<T> &dst, const LocalTensor<T> &src, int32_t repeats, int32_t field) {
  const belay::Proposal<T> *in = belay::Proposals("Extract", src, 16 * repeats, false);
  T *out = belay::Reach("Extract", dst, 16 * repeats, true);
  for (int i = 0; out && i < 16 * repeats; i++) out[i] = in[i].fields[belay::ProposalField(field)];
}

template <class T>
void RpSort16(const LocalTensor<T> &dst, const LocalTensor<T> &src, int32_t repeats) {
  const belay::Proposal<T> *in = belay::Proposals("RpSort16", src, 16 * repeats, false);
  belay::Proposal<T> *out = belay::Proposals("RpSort16", dst, 16 * repeats, true);
  for (int i = 0; out && i < 16 * repeats; i++) {
    const belay::Proposal<T> next = in[i];
    int place = i;
    for (; place % 16 > 0 && next.Outranks(out[place - 1]); place--) out[place] = out[place - 1];
    out[place] = next;
  }
}

// Merges the sorted lists that `validBit` chooses. Each repeat starts where the last one ended.
template <class T>
void MrgSort4(const LocalTensor<T> &dst, const MrgSortSrcList<T> &src, const MrgSort4Info &info) {
  const LocalTensor<T> lists[] = {src.src1, src.src2, src.src3, src.src4};
  int64_t total = 0;
  for (int i = 0; i < 4; i++) total += info.validBit >> i & 1 ? info.elementLengths[i] : 0;
  for (int repeat = 0; repeat < info.repeatTimes && belay::RunsHere("MrgSort4", dst); repeat++) {
    const belay::Proposal<T> *heads[4] = {};
    int left[4] = {};
    for (int i = 0; i < 4; i++) {
      left[i] = info.validBit >> i & 1 ? info.elementLengths[i] : 0;
      if (left[i])
        heads[i] = belay::Proposals("MrgSort4", lists[i][8 * total * repeat], left[i], false);
    }
    belay::Proposal<T> *out = belay::Proposals("MrgSort4", dst[8 * total * repeat], total, true);
    for (int64_t done = 0; done < total; done++) {
      int best = 0;
      for (int i = 1; i < 4; i++) {
        if (left[i] && (!left[best] || heads[i]->Outranks(*heads[best]))) best = i;
      }
      out[done] = *heads[best]++;
      if (--left[best] == 0 && info.ifExhaustedSuspension) break;
    }
  }
}

}  // namespace AscendC

#endif
