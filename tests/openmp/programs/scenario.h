// Each scenario is a function, which the program runs if its first argument names it.
#ifndef SCENARIO_H
#define SCENARIO_H

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void (*chosen)(void);

#define SCENARIO(name)                                                                 \
  static void name(void);                                                              \
  __attribute__((constructor)) static void offer_##name(int count, char **arguments) { \
    if (count > 1 && strcmp(arguments[1], #name) == 0) chosen = name;                  \
  }                                                                                    \
  static void name(void)

#define EXPECT(condition)                            \
  do {                                               \
    if (!(condition)) {                              \
      printf("line %d: %s\n", __LINE__, #condition); \
      exit(1);                                       \
    }                                                \
  } while (0)

int main(void) {
  if (!chosen) return 2;
  chosen();
  return 0;
}

enum { N = 24 };

static inline int *counting(int count) {
  int *values = (int *)malloc(count * sizeof *values);
  for (int i = 0; i < count; i++) values[i] = i;
  return values;
}

#endif
