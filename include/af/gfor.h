// gfor: a loop whose body runs once, with all its iterations side by side along dimension 3.
#ifndef AF_GFOR_H
#define AF_GFOR_H

#include "af/c_api.h"

#ifdef __cplusplus

#include "af/exception.h"
#include "af/seq.h"

namespace af {

namespace detail {

inline bool &batching() {
  static thread_local bool flag = false;
  return flag;
}

// Ends the batch however the body is left: at its end, or by break, return or an exception.
class gfor_scope {
 public:
  gfor_scope() {
    if (batching()) throw exception("gfor: loops cannot nest", AF_ERR_NOT_SUPPORTED);
  }
  gfor_scope(const gfor_scope &) = delete;
  gfor_scope &operator=(const gfor_scope &) = delete;
  ~gfor_scope() { batching() = false; }

  bool waiting() const { return waiting_; }

  bool start() {
    batching() = waiting_;
    waiting_ = false;
    return batching();
  }

 private:
  bool waiting_ = true;
};

}  // namespace detail

// Whether this thread's operators stretch every axis of length 1, as they do inside gfor.
inline bool gforGet() { return detail::batching(); }
inline void gforSet(bool batch) { detail::batching() = batch; }
inline bool gforToggle() { return detail::batching() = !detail::batching(); }

// For batchFunc, which af/array.h has.
using batchFunc_t = array (*)(const array &lhs, const array &rhs);

// As in gfor(seq i, n) or gfor(seq i, first, last, step).
#define gfor(variable, ...)                                              \
  for (::af::detail::gfor_scope af_gfor_scope; af_gfor_scope.waiting();) \
    for (variable = ::af::seq(::af::seq(__VA_ARGS__), true); af_gfor_scope.start();)

}  // namespace af
#endif

#endif
