// Programs link libacl_op_compiler out of habit. Belay compiles no operators, so it exports
// nothing, and a program that does call into it fails to link.
#include "acl/acl_base.h"
