// What the C++ layer throws when a C function fails.
#ifndef AF_EXCEPTION_H
#define AF_EXCEPTION_H

#include "af/c_api.h"

#ifdef __cplusplus
#include <cstdio>
#include <exception>
#include <ostream>

namespace af {

class exception : public std::exception {
 public:
  explicit exception(const char *message = "no message", af_err code = AF_ERR_UNKNOWN)
      : code_(code) {
    std::snprintf(text_, sizeof text_, "%s (ArrayFire error %d: %s)", message,
                  static_cast<int>(code), af_err_to_string(code));
  }

  exception(const char *file, unsigned line, af_err code)
      : exception("no message", file, line, code) {}
  exception(const char *message, const char *file, unsigned line, af_err code)
      : exception(message, "a function", file, line, code) {}
  exception(const char *message, const char *function, const char *file, unsigned line, af_err code)
      : code_(code) {
    std::snprintf(text_, sizeof text_, "%s, in %s at %s:%u (ArrayFire error %d: %s)", message,
                  function, file, line, static_cast<int>(code), af_err_to_string(code));
  }

  af_err err() const { return code_; }
  const char *what() const noexcept override { return text_; }

 private:
  af_err code_;
  char text_[1152];  // not a string, so that it can be made and copied when memory has run out
};

inline std::ostream &operator<<(std::ostream &stream, const exception &error) {
  return stream << error.what();
}

namespace detail {

inline void check(af_err code) {
  if (code == AF_SUCCESS) return;
  char *message = nullptr;
  af_get_last_error(&message, nullptr);
  const exception error(message ? message : "no message", code);
  af_free_host(message);
  throw exception(error);
}

// Calls a C function whose first parameter is its result.
template <typename Result, typename... Parameters, typename... Arguments>
Result get(af_err (*function)(Result *, Parameters...), Arguments... arguments) {
  Result result = Result();
  check(function(&result, arguments...));
  return result;
}

}  // namespace detail

}  // namespace af
#endif

#endif
