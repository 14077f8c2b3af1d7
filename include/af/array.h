// af::array, its indices and its operators. Copies share memory until one of them is changed.
#ifndef AF_ARRAY_H
#define AF_ARRAY_H

#include "af/c_api.h"

#ifdef __cplusplus
#include <algorithm>
#include <initializer_list>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "af/dim4.hpp"
#include "af/exception.h"
#include "af/gfor.h"
#include "af/number.h"
#include "af/seq.h"
#include "af/traits.hpp"

namespace af {

// One of the indices in a(i, j): a number, a sequence, an array of numbers or a mask.
class index {
 public:
  index() : index(span) {}
  index(double place) : index(af_seq{place, place, 1}) {}
  index(const af_seq &sequence) : raw_() {
    raw_.idx.seq = sequence;
    raw_.isSeq = true;
  }
  index(const seq &sequence) : index(sequence.s) { raw_.isBatch = sequence.m_gfor; }
  index(const array &places);

  // For the result of indexing, which would otherwise need two conversions.
  template <typename Proxy, typename = typename Proxy::is_proxy>
  index(const Proxy &places) : index(places.value()) {}

  const af_index_t &get() const { return raw_; }
  bool isspan() const {
    return raw_.isSeq && raw_.idx.seq.begin == span.s.begin && raw_.idx.seq.end == span.s.end &&
           raw_.idx.seq.step == span.s.step;
  }

 private:
  af_index_t raw_;
  std::shared_ptr<const array> places_;  // owns the handle in `raw_`
};

namespace detail {

// What an array and a part of one can both do. Self::value() gives the array.
template <typename Self, typename Array>
class readable {
 public:
  dim4 dims() const {
    dim4 all;
    check(af_get_dims(&all[0], &all[1], &all[2], &all[3], self().value().get()));
    return all;
  }
  dim_t dims(unsigned dim) const { return dim < AF_MAX_DIMS ? dims()[dim] : 1; }
  dim_t elements() const { return ask(af_get_elements); }
  unsigned numdims() const { return ask(af_get_numdims); }
  dtype type() const { return ask(af_get_type); }
  size_t bytes() const { return static_cast<size_t>(elements()) * get(af_get_size_of, type()); }
  size_t allocated() const { return ask(af_get_allocated_bytes); }

  bool isempty() const { return ask(af_is_empty); }
  bool isscalar() const { return ask(af_is_scalar); }
  bool isvector() const { return ask(af_is_vector); }
  bool iscolumn() const { return ask(af_is_column); }
  bool isrow() const { return ask(af_is_row); }
  bool iscomplex() const { return ask(af_is_complex); }
  bool isreal() const { return ask(af_is_real); }
  bool isdouble() const { return ask(af_is_double); }
  bool issingle() const { return ask(af_is_single); }
  bool ishalf() const { return ask(af_is_half); }
  bool isfloating() const { return ask(af_is_floating); }
  bool isrealfloating() const { return ask(af_is_realfloating); }
  bool isinteger() const { return ask(af_is_integer); }
  bool isbool() const { return ask(af_is_bool); }
  bool issparse() const { return ask(af_is_sparse); }
  bool isLocked() const { return ask(af_is_locked_array); }

  Array copy() const { return Array(ask(af_copy_array)); }
  Array as(dtype wanted) const { return Array(ask(af_cast, wanted)); }
  Array T() const { return Array(ask(af_transpose, false)); }
  Array H() const { return Array(ask(af_transpose, true)); }
  void eval() const { check(af_eval(self().value().get())); }

  void host(void *data) const { check(af_get_data_ptr(data, self().value().get())); }

  // A copy of the elements, to be freed with freeHost.
  template <typename Element>
  Element *host() const {
    require_type<Element>("host: the array's type is not the one asked for");
    std::unique_ptr<void, af_err (*)(void *)> data(get(af_alloc_host, static_cast<dim_t>(bytes())),
                                                   af_free_host);
    host(data.get());
    return static_cast<Element *>(data.release());
  }

  // Locks the array, which then has dense memory of its own.
  template <typename Element>
  Element *device() const {
    return static_cast<Element *>(ask(af_get_device_ptr));
  }
  void lock() const { check(af_lock_array(self().value().get())); }
  void unlock() const { check(af_unlock_array(self().value().get())); }

  int nonzeros() const {
    double count = 0;
    check(af_count_all(&count, nullptr, self().value().get()));
    return static_cast<int>(count);
  }

  // The first element.
  template <typename Element>
  Element scalar() const {
    require_type<Element>("scalar: the array's type is not the one asked for");
    Element first = Element();
    check(af_get_scalar(&first, self().value().get()));
    return first;
  }

 private:
  const Self &self() const { return static_cast<const Self &>(*this); }

  template <typename Result, typename... Parameters, typename... Arguments>
  Result ask(af_err (*function)(Result *, Parameters...), Arguments... arguments) const {
    return get(function, self().value().get(), arguments...);
  }

  template <typename Element>
  void require_type(const char *refusal) const {
    if (type() != type_of<Element>()) throw exception(refusal, AF_ERR_TYPE);
  }
};

// a += b and its like, for whatever can be assigned to.
template <typename Self, typename Array>
class updatable {
 public:
#define AF_DETAIL_UPDATE(update, function)                                           \
  Self &operator update(const Array &operand) { return combine(function, operand); } \
  Self &operator update(const number &operand) { return combine(function, filled(operand)); }
  AF_DETAIL_UPDATE(+=, af_add)
  AF_DETAIL_UPDATE(-=, af_sub)
  AF_DETAIL_UPDATE(*=, af_mul)
  AF_DETAIL_UPDATE(/=, af_div)
#undef AF_DETAIL_UPDATE

 private:
  // As in ArrayFire, a number takes the type of the array that it changes.
  Array filled(const number &x) {
    return Array(x.filling(dim4(1), static_cast<Self &>(*this).type()));
  }

  // The old value is gone by the assignment, which could otherwise not be made in place.
  Self &combine(af_err (*function)(af_array *, af_array, af_array, bool), const Array &operand) {
    Self &self = static_cast<Self &>(*this);
    const Array result(get(function, self.value().get(), operand.get(), gforGet()));
    return self = result;
  }
};

// The ways to pick a part of an array, or of a part. Self::pick does the work. The results are
// const where `this` is, so that nothing can be assigned to them.
template <typename Self, typename Part>
class indexable {
 public:
#define AF_DETAIL_INDEXING(qualifier)                                                            \
  qualifier Part operator()(const index &i) qualifier { return self().pick(1, {i}); }            \
  qualifier Part operator()(const index &i0, const index &i1, const index &i2 = span,            \
                            const index &i3 = span) qualifier {                                  \
    return self().pick(AF_MAX_DIMS, {i0, i1, i2, i3});                                           \
  }                                                                                              \
  qualifier Part row(int place) qualifier { return (*this)(place, span); }                       \
  qualifier Part col(int place) qualifier { return (*this)(span, place); }                       \
  qualifier Part slice(int place) qualifier { return (*this)(span, span, place); }               \
  qualifier Part rows(int first, int last) qualifier { return (*this)(seq(first, last), span); } \
  qualifier Part cols(int first, int last) qualifier { return (*this)(span, seq(first, last)); } \
  qualifier Part slices(int first, int last) qualifier {                                         \
    return (*this)(span, span, seq(first, last));                                                \
  }
  AF_DETAIL_INDEXING()
  AF_DETAIL_INDEXING(const)
#undef AF_DETAIL_INDEXING

 private:
  const Self &self() const { return static_cast<const Self &>(*this); }
};

using indices = index[AF_MAX_DIMS];

}  // namespace detail

class array_part;

class array : public detail::readable<array, array>,
              public detail::updatable<array, array>,
              public detail::indexable<array, array_part> {
 public:
  using array_proxy = array_part;

  array() : array(dim4(0)) {}

  // Takes over `handle`.
  explicit array(af_array handle) : handle_(handle) {}

  // The elements start as zeros.
  explicit array(const dim4 &shape, dtype element = f32)
      : handle_(detail::get(af_create_handle, AF_MAX_DIMS, shape.get(), element)) {}
  explicit array(dim_t d0, dtype element = f32) : array(dim4(d0), element) {}
  explicit array(dim_t d0, dim_t d1, dtype element = f32) : array(dim4(d0, d1), element) {}
  explicit array(dim_t d0, dim_t d1, dim_t d2, dtype element = f32)
      : array(dim4(d0, d1, d2), element) {}
  explicit array(dim_t d0, dim_t d1, dim_t d2, dim_t d3, dtype element = f32)
      : array(dim4(d0, d1, d2, d3), element) {}

  // These copy column-major data.
  template <typename Element>
  explicit array(const dim4 &shape, const Element *data, source from = afHost)
      : handle_(from == afHost
                    ? detail::get(af_create_array, data, AF_MAX_DIMS, shape.get(),
                                  detail::type_of<Element>())
                    : detail::get(af_device_array, const_cast<Element *>(data), AF_MAX_DIMS,
                                  shape.get(), detail::type_of<Element>())) {}
  template <typename Element>
  explicit array(dim_t d0, const Element *data, source from = afHost)
      : array(dim4(d0), data, from) {}
  template <typename Element>
  explicit array(dim_t d0, dim_t d1, const Element *data, source from = afHost)
      : array(dim4(d0, d1), data, from) {}
  template <typename Element>
  explicit array(dim_t d0, dim_t d1, dim_t d2, const Element *data, source from = afHost)
      : array(dim4(d0, d1, d2), data, from) {}
  template <typename Element>
  explicit array(dim_t d0, dim_t d1, dim_t d2, dim_t d3, const Element *data, source from = afHost)
      : array(dim4(d0, d1, d2, d3), data, from) {}

  template <typename Element,
            typename = typename std::enable_if<std::is_arithmetic<Element>::value>::type>
  array(std::initializer_list<Element> list)
      : array(static_cast<dim_t>(list.size()), list.begin()) {}
  template <typename Element,
            typename = typename std::enable_if<std::is_arithmetic<Element>::value>::type>
  array(const dim4 &shape, std::initializer_list<Element> list) : array(array(list), shape) {}

  // The elements of `in` under other dims.
  array(const array &in, const dim4 &shape)
      : handle_(detail::get(af_moddims, in.get(), AF_MAX_DIMS, shape.get())) {}
  array(const array &in, dim_t d0, dim_t d1 = 1, dim_t d2 = 1, dim_t d3 = 1)
      : array(in, dim4(d0, d1, d2, d3)) {}

  array(const array &other) : handle_(detail::get(af_retain_array, other.handle_)) {}
  array(array &&other) noexcept : handle_(other.handle_) { other.handle_ = nullptr; }
  ~array() { af_release_array(handle_); }

  array &operator=(array other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }

  // Keeps the dims and the type.
  array &operator=(const detail::number &filler) {
    return *this = array(filler.filling(dims(), type()));
  }

  // The array keeps the handle.
  af_array get() const { return handle_; }
  const array &value() const { return *this; }

  // Takes over `handle`.
  void set(af_array handle) { *this = array(handle); }

  // Replaces the first `size` bytes of the elements.
  void write(const void *data, size_t size, source from = afHost) {
    detail::check(af_write_array(handle_, data, size, from));
  }
  template <typename Element>
  void write(const Element *data, size_t size, source from = afHost) {
    write(static_cast<const void *>(data), size, from);
  }

 private:
  friend class detail::indexable<array, array_proxy>;
  inline array_proxy pick(dim_t count, const detail::indices &given) const;

  af_array handle_;
};

// A part of an array, which can be read, indexed or assigned to. It must not outlive that array.
class array_part : public detail::readable<array_part, array>,
                   public detail::updatable<array_part, array>,
                   public detail::indexable<array_part, array_part> {
 public:
  using is_proxy = void;

  array_part(const array_part &) = default;

  operator array() const { return value(); }

  array value() const { return outer_ ? taken_from(outer_->value()) : taken_from(*whole_); }

  // The part keeps the handle, which is that of its present value.
  af_array get() const {
    kept_ = std::make_shared<array>(value());
    return kept_->get();
  }

  array_part &operator=(const array &rhs) {
    assign(rhs);
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment,cert-oop54-cpp): it assigns elements
  array_part &operator=(const array_part &rhs) { return *this = rhs.value(); }
  array_part &operator=(const detail::number &filler) {
    return *this = array(filler.filling(dim4(1), whole_->type()));
  }

 private:
  friend class array;
  friend class detail::indexable<array_part, array_part>;

  struct raw_indices {
    af_index_t all[AF_MAX_DIMS];
  };

  // A single index runs along a vector, and over all the elements of any other array.
  array_part(const array &indexed, dim_t count, const detail::indices &given)
      : whole_(&indexed), count_(count) {
    if (count == 1 && indexed.isvector()) {
      indices_[indexed.numdims() - 1] = given[0];
      count_ = AF_MAX_DIMS;
    } else {
      std::copy(given, given + count, indices_);
    }
  }

  array_part pick(dim_t count, const detail::indices &given) const {
    const array indexed = value();
    array_part inner(indexed, count, given);
    inner.whole_ = whole_;
    inner.outer_ = std::make_shared<array_part>(*this);
    return inner;
  }

  raw_indices raw() const {
    return {{indices_[0].get(), indices_[1].get(), indices_[2].get(), indices_[3].get()}};
  }

  // 3 outside a loop too, as then nothing has to move either.
  unsigned loop_dim() const {
    unsigned dim = 0;
    while (dim < 3 && !indices_[dim].get().isBatch) dim++;
    return dim;
  }

  // Inside gfor, the loop's axis changes places with dimension 3.
  array oriented(array rhs) const {
    if (loop_dim() == 3) return rhs;
    unsigned order[] = {0, 1, 2, 3};
    std::swap(order[loop_dim()], order[3]);
    return array(detail::get(af_reorder, rhs.get(), order[0], order[1], order[2], order[3]));
  }

  array taken_from(const array &indexed) const {
    return oriented(array(detail::get(af_index_gen, indexed.get(), count_, raw().all)));
  }

  void put_in(const array &target, const array &rhs) const {
    const bool turns = loop_dim() < 3 && rhs.dims(3) > 1;
    af_array handle = target.get();
    detail::check(
        af_assign_gen(&handle, handle, count_, raw().all, turns ? oriented(rhs).get() : rhs.get()));
  }

  void assign(const array &rhs) const {
    if (!outer_) return put_in(*whole_, rhs);
    const array around = outer_->value();
    put_in(around, rhs);
    outer_->assign(around);
  }

  const array *whole_;
  std::shared_ptr<const array_part> outer_;  // the part of `whole_` that this indexes, if any
  dim_t count_;
  detail::indices indices_;
  mutable std::shared_ptr<const array> kept_;
};

inline array::array_proxy array::pick(dim_t count, const detail::indices &given) const {
  return {*this, count, given};
}

namespace detail {

// Calls a C function whose first parameter is a new array.
template <typename Function, typename... Arguments>
array make(Function function, Arguments... arguments) {
  return array(get(function, arguments...));
}

// For -1, the first dimension that is not 1. That of a gfor loop is never chosen.
inline int chosen_dim(const array &in, int dim) {
  if (dim != -1) return dim;
  const dim4 dims = in.dims();
  for (unsigned first = 0; first < (gforGet() ? 3U : 4U); first++) {
    if (dims[first] != 1) return static_cast<int>(first);
  }
  return 0;
}

inline array beside(const number &x, const array &other) {
  return array(x.filling(other.dims(), x.type_beside(other.type())));
}

}  // namespace detail

#define AF_DETAIL_OPERATOR(op, function)                                  \
  inline array operator op(const array &lhs, const array &rhs) {          \
    return detail::make(function, lhs.get(), rhs.get(), gforGet());       \
  }                                                                       \
  inline array operator op(const array &lhs, const detail::number &rhs) { \
    return lhs op detail::beside(rhs, lhs);                               \
  }                                                                       \
  inline array operator op(const detail::number &lhs, const array &rhs) { \
    return detail::beside(lhs, rhs) op rhs;                               \
  }
AF_DETAIL_OPERATOR(+, af_add)
AF_DETAIL_OPERATOR(-, af_sub)
AF_DETAIL_OPERATOR(*, af_mul)
AF_DETAIL_OPERATOR(/, af_div)
AF_DETAIL_OPERATOR(%, af_mod)
AF_DETAIL_OPERATOR(==, af_eq)
AF_DETAIL_OPERATOR(!=, af_neq)
AF_DETAIL_OPERATOR(<, af_lt)
AF_DETAIL_OPERATOR(<=, af_le)
AF_DETAIL_OPERATOR(>, af_gt)
AF_DETAIL_OPERATOR(>=, af_ge)
AF_DETAIL_OPERATOR(&&, af_and)
AF_DETAIL_OPERATOR(||, af_or)
AF_DETAIL_OPERATOR(&, af_bitand)
AF_DETAIL_OPERATOR(|, af_bitor)
AF_DETAIL_OPERATOR(^, af_bitxor)
AF_DETAIL_OPERATOR(<<, af_bitshiftl)
AF_DETAIL_OPERATOR(>>, af_bitshiftr)
#undef AF_DETAIL_OPERATOR

inline array operator!(const array &in) { return detail::make(af_not, in.get()); }
inline array operator~(const array &in) { return detail::make(af_bitnot, in.get()); }

// Subtracting from -0 changes the sign of a zero too.
inline array operator-(const array &in) {
  return array(detail::number(cdouble(-0.0, -0.0)).filling(in.dims(), in.type())) - in;
}

// The positions of the elements that are not zero, as u32.
inline array where(const array &in) {
  if (gforGet()) {
    throw exception(
        "where: the iterations of a gfor loop cannot give results of different lengths, so use "
        "select in place of a mask",
        AF_ERR_RUNTIME);
  }
  return detail::make(af_where, in.get());
}

inline index::index(const array &places)
    : raw_(), places_(std::make_shared<array>(places.isbool() ? where(places) : places)) {
  raw_.idx.arr = places_->get();
}

inline seq::operator array() const {
  dim4 shape(1);
  shape[m_gfor ? 3 : 0] = static_cast<dim_t>(size);
  return s.begin + s.step * detail::make(af_range, AF_MAX_DIMS, shape.get(), m_gfor ? 3 : 0, f32);
}

inline array &eval(array &in) {
  in.eval();
  return in;
}

inline const array &eval(const array &in) {
  in.eval();
  return in;
}

// Arrays of one type and equal dims share the work that they have in common.
inline void eval(int count, array **arrays) {
  std::vector<af_array> alike;
  for (int i = 0; i < count; i++) {
    if (arrays[i]->type() == arrays[0]->type() && arrays[i]->dims() == arrays[0]->dims()) {
      alike.push_back(arrays[i]->get());
    } else {
      arrays[i]->eval();
    }
  }
  detail::check(af_eval_multiple(static_cast<int>(alike.size()), alike.data()));
}

template <typename... Arrays>
void eval(const array &first, const array &second, const Arrays &...others) {
  array all[] = {first, second, others...}, *each[2 + sizeof...(others)];
  for (array &one : all) each[&one - all] = &one;
  eval(static_cast<int>(2 + sizeof...(others)), each);
}

// Calls `function` with the operators stretching every axis of length 1.
inline array batchFunc(const array &lhs, const array &rhs, batchFunc_t function) {
  if (gforGet()) throw exception("batchFunc: it cannot be used inside gfor", AF_ERR_ARG);
  detail::gfor_scope batch;
  batch.start();
  return function(lhs, rhs);
}

// Defines the overloads of a function that makes an array from dims and a type.
#define AF_DETAIL_MAKER(name)                                                                  \
  inline array name(const dim4 &dims, dtype type = f32) {                                      \
    return detail::make(af_##name, static_cast<unsigned>(dims.ndims()), dims.get(), type);     \
  }                                                                                            \
  inline array name(dim_t d0, dtype type = f32) { return name(dim4(d0), type); }               \
  inline array name(dim_t d0, dim_t d1, dtype type = f32) { return name(dim4(d0, d1), type); } \
  inline array name(dim_t d0, dim_t d1, dim_t d2, dtype type = f32) {                          \
    return name(dim4(d0, d1, d2), type);                                                       \
  }                                                                                            \
  inline array name(dim_t d0, dim_t d1, dim_t d2, dim_t d3, dtype type = f32) {                \
    return name(dim4(d0, d1, d2, d3), type);                                                   \
  }

}  // namespace af
#endif

#endif
