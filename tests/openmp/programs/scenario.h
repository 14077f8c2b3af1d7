// Each scenario is a function, which the program runs if its first argument names it.
#ifndef SCENARIO_H
#define SCENARIO_H

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SCENARIO(name) static void name(void)

#define EXPECT(condition)                            \
  do {                                               \
    if (!(condition)) {                              \
      printf("line %d: %s\n", __LINE__, #condition); \
      exit(1);                                       \
    }                                                \
  } while (0)

#define RUN_IF_NAMED(name) \
  if (strcmp(arguments[1], #name) == 0) return name(), 0;

#define MAIN(LIST)                        \
  int main(int count, char **arguments) { \
    if (count < 2) return 2;              \
    LIST(RUN_IF_NAMED)                    \
    return 2;                             \
  }

enum { N = 24 };

static inline int *counting(int count) {
  int *values = (int *)malloc(count * sizeof *values);
  for (int i = 0; i < count; i++) values[i] = i;
  return values;
}

#endif
