// The microkernels of products of int8 matrices, whose sums are exact in int32.
//
// They work on quads: four neighbours along the depth, which share a 32-bit lane. The instructions
// for those want one unsigned factor, so a panel holds each element of b plus BL_PANEL_BIAS.
#ifndef BELAY_BACKEND_CPU_BYTE_MICROKERNELS_H
#define BELAY_BACKEND_CPU_BYTE_MICROKERNELS_H

#include <stdint.h>

enum { BL_QUAD = 4, BL_PANEL_BIAS = 128 };

typedef struct {
  const int8_t *data;
  int64_t rows, columns;
  int64_t row_stride, column_stride;
} bl_byte_matrix;

// Rows of `quads` quads, times as many panels as cover `columns`, which is added to `sums`.
typedef struct {
  const int8_t *rows;
  const uint32_t *panels;
  uint32_t *sums;
  int64_t row_count, columns, quads, sums_stride;
} bl_byte_product;

typedef struct bl_byte_microkernels {
  int64_t panel_width;

  // Copies a block of a into dense rows, padded with zeros to whole quads. Takes from each of
  // `corrections` what the panels' bias will add to that row's sums.
  void (*pack_rows)(int8_t *out, uint32_t *corrections, const bl_byte_matrix *a);

  // Copies a block of b into panels: for each quad of rows, a lane for each of a panel's columns.
  void (*pack_panels)(uint32_t *out, const bl_byte_matrix *b);

  void (*multiply)(const bl_byte_product *product);
} bl_byte_microkernels;

#endif
