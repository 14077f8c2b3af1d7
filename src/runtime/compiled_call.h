// A call of an operator that a program asks for by name. libacl_op_compiler gathers its arguments,
// and libopapi, which has the table of such operators, defines the functions.
#ifndef BELAY_RUNTIME_COMPILED_CALL_H
#define BELAY_RUNTIME_COMPILED_CALL_H

#include <stdbool.h>

#include "acl/acl_base.h"
#include "base/macros.h"

typedef enum {
  BL_ATTRIBUTE_BOOL,
  BL_ATTRIBUTE_INT,  // a data type is one too
  BL_ATTRIBUTE_FLOAT,
  BL_ATTRIBUTE_STRING,
  BL_ATTRIBUTE_INTS,
  BL_ATTRIBUTE_OTHER_LIST,  // no operator takes one, so its values are not kept
} bl_attribute_kind;

// A member of a list in which no name repeats.
typedef struct bl_attribute {
  struct bl_attribute *next;
  const char *name;
  bl_attribute_kind kind;
  size_t size;
  _Alignas(int64_t) char bytes[];  // a bool, a float, int64s, or text with its terminator
} bl_attribute;

// Its elements lie in row-major order. An absent one has the type ACL_DT_UNDEFINED.
typedef struct {
  aclDataType type;
  aclFormat format;
  bool is_on_host;
  size_t rank;
  const int64_t *dims;
  void *data;
  size_t size;  // of the buffer
} bl_compiled_tensor;

typedef struct {
  const char *name;
  int input_count, output_count;
  const bl_compiled_tensor *inputs, *outputs;
  const bl_attribute *attributes;
} bl_compiled_call;

BL_SHARED bool bl_compiled_operator_exists(const char *name);

// Runs both phases of an operator that exists. Returns an aclnnStatus, and leaves the message.
BL_SHARED int bl_compiled_operator_launch(const bl_compiled_call *call, aclrtStream stream);

#endif
