// The dtypes, formats and ranks that a call's arguments have, and their names for messages.
#ifndef BELAY_API_ACLNN_TRAIT_H
#define BELAY_API_ACLNN_TRAIT_H

#include "api/aclnn/operator.h"

// What one argument has. A list may have several values of a trait, and a null argument has none.
typedef struct {
  bl_trait_set of[BL_TRAIT_COUNT];
} bl_traits;

// Values beyond a set's range share its last bit.
static inline void bl_traits_add(bl_traits *traits, bl_trait trait, uint64_t value) {
  traits->of[trait] |= UINT64_C(1) << BL_MIN(value, 63);
}

typedef struct {
  char text[BL_MESSAGE_SIZE / 4];
} bl_trait_text;

// Text such as "ACL_FLOAT" or "one of NCL, NCHW". It is returned by value, so that it can be an
// argument of a message.
bl_trait_text bl_trait_describe(bl_trait trait, bl_trait_set values);

// Explains that Belay, whatever the chip, takes only `allowed` for the argument `name`.
BL_SHARED bl_status bl_trait_refuse_dtype(const char *name, aclDataType type, bl_dtype_set allowed);

// "dtype", "format" or "rank".
const char *bl_trait_name(bl_trait trait);

#endif
