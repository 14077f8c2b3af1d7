// The few macros that every layer uses.
#ifndef BELAY_BASE_MACROS_H
#define BELAY_BASE_MACROS_H

// Marks an internal function that another of Belay's libraries or commands calls.
#define BL_SHARED __attribute__((visibility("default")))

#define BL_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define BL_COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

// These evaluate their arguments twice.
#define BL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define BL_MAX(a, b) ((a) > (b) ? (a) : (b))
#define BL_CEIL_DIV(n, divisor) (((n) + (divisor)-1) / (divisor))
#define BL_ROUND_UP(n, multiple) (BL_CEIL_DIV(n, multiple) * (multiple))

enum { BL_CACHE_LINE = 64 };

#endif
