#!/bin/sh
# Usage: without-aslr.sh COMMAND...
# GCC 12's sanitizers die at start-up on kernels that randomise more than 28 bits of an address.
# Some containers forbid switching that off, and there the command runs as it is.
if setarch -R true 2>/dev/null; then exec setarch -R "$@"; fi
exec "$@"
