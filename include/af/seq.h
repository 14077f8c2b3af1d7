// Evenly spaced numbers, as an index or as the variable of a gfor loop.
#ifndef AF_SEQ_H
#define AF_SEQ_H

#include "af/c_api.h"

#ifdef __cplusplus

#include "af/exception.h"

namespace af {

class array;

class seq {
 public:
  // NOLINTBEGIN(misc-non-private-member-variables-in-classes): programs name them
  af_seq s;
  size_t size;  // meaningless if one bound counts from the end of an axis and the other does not
  bool m_gfor;
  // NOLINTEND(misc-non-private-member-variables-in-classes)

  // From 0 to length - 1. A negative length is the last index instead, as in seq(end - 1).
  seq(double length = 0) : seq(af_seq{0, length < 0 ? length : length - 1, 1}) {}

  seq(double first, double last, double step = 1) : seq(af_seq{first, last, step}) {
    const bool comparable = (first < 0) == (last < 0);
    if (first != last && (step == 0 || (comparable && (last < first) != (step < 0)))) {
      throw exception("seq: the step must lead from the first value to the last", AF_ERR_ARG);
    }
  }

  constexpr seq(const af_seq &bounds)
      : s(bounds),
        size(bounds.step == 0 ? 0 : count((bounds.end - bounds.begin) / bounds.step)),
        m_gfor(false) {}

  seq(const seq &other, bool is_gfor) : s(other.s), size(other.size), m_gfor(is_gfor) {}

  // The result of arithmetic on a loop's variable runs with the loop too.
  seq operator-() const { return *this * -1; }
  seq operator+(double x) const { return {af_seq{s.begin + x, s.end + x, s.step}, m_gfor}; }
  seq operator-(double x) const { return *this + -x; }
  seq operator*(double x) const { return {af_seq{s.begin * x, s.end * x, s.step * x}, m_gfor}; }
  friend seq operator+(double x, const seq &y) { return y + x; }
  friend seq operator-(double x, const seq &y) { return -y + x; }
  friend seq operator*(double x, const seq &y) { return y * x; }

  // The numbers as f32: a column, or along dimension 3 for a loop's variable. af/array.h has it.
  operator array() const;

 private:
  // The slack keeps the last value of a sequence such as 0 to 0.3 by 0.1.
  static constexpr size_t count(double steps) {
    return steps >= 0 && steps < 1e18 ? static_cast<size_t>(steps + 1e-9) + 1 : 0;
  }
};

constexpr int end = -1;
constexpr seq span(af_seq{1, 1, 0});

}  // namespace af
#endif

#endif
