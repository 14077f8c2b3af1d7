// Random numbers, which are the same on every back end.
#ifndef AF_RANDOM_H
#define AF_RANDOM_H

#include "af/c_api.h"

#ifdef __cplusplus
#include <utility>

#include "af/array.h"

namespace af {

// A copy shares the seed, and the place in its stream.
class randomEngine {
 public:
  explicit randomEngine(randomEngineType type = AF_RANDOM_ENGINE_DEFAULT, uintl seed = 0)
      : handle_(detail::get(af_create_random_engine, type, seed)) {}

  // Takes over `handle`.
  randomEngine(af_random_engine handle) : handle_(handle) {}

  randomEngine(const randomEngine &other)
      : handle_(detail::get(af_retain_random_engine, other.handle_)) {}
  ~randomEngine() { af_release_random_engine(handle_); }

  randomEngine &operator=(randomEngine other) {
    std::swap(handle_, other.handle_);
    return *this;
  }

  void setType(randomEngineType type) { detail::check(af_random_engine_set_type(&handle_, type)); }
  void setSeed(uintl seed) { detail::check(af_random_engine_set_seed(&handle_, seed)); }
  randomEngineType getType() const { return detail::get(af_random_engine_get_type, handle_); }
  uintl getSeed() const { return detail::get(af_random_engine_get_seed, handle_); }
  af_random_engine get() const { return handle_; }

 private:
  af_random_engine handle_;
};

#define AF_DETAIL_DISTRIBUTION(name, function)                                           \
  inline array name(const dim4 &dims, dtype type, randomEngine &engine) {                \
    return detail::make(function, static_cast<unsigned>(dims.ndims()), dims.get(), type, \
                        engine.get());                                                   \
  }                                                                                      \
  AF_DETAIL_MAKER(name)

// Floats lie in [0, 1), and integers take any value.
AF_DETAIL_DISTRIBUTION(randu, af_random_uniform)
AF_DETAIL_DISTRIBUTION(randn, af_random_normal)
#undef AF_DETAIL_DISTRIBUTION

inline void setSeed(uintl seed) { detail::check(af_set_seed(seed)); }
inline uintl getSeed() { return detail::get(af_get_seed); }

inline void setDefaultRandomEngineType(randomEngineType type) {
  detail::check(af_set_default_random_engine_type(type));
}

inline randomEngine getDefaultRandomEngine() {
  return detail::get(af_retain_random_engine, detail::get(af_get_default_random_engine));
}

}  // namespace af
#endif

#endif
