// All that differs between the four libraries. The build defines LIBRARY_BACKEND.
#include "api/arrayfire/call.h"

const bl_backend bl_af_library_backend = LIBRARY_BACKEND;
