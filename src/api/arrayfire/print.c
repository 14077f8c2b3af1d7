// Arrays as text.
#include <stdio.h>
#include <stdlib.h>

#include "api/arrayfire/array.h"

static void print_element(FILE *to, const bl_tensor *value, int precision) {
  const int width = precision + 6;
  if (bl_dtype_is_complex(value->dtype)) {
    fprintf(to, "%*s(%.*f,%.*f) ", 4, "", precision, value->real, precision, value->imaginary);
  } else if (bl_dtype_is_float(value->dtype)) {
    fprintf(to, "%*.*f ", width, precision, value->real);
  } else if (value->dtype == BL_U64) {
    fprintf(to, "%*" PRIu64 " ", width, (uint64_t)value->integer);
  } else {
    fprintf(to, "%*" PRId64 " ", width, value->integer);
  }
}

// Each column of `lines` is a line of text, and `data` holds the elements.
static void print_lines(FILE *to, const bl_tensor *lines, const char *data, int precision) {
  const int64_t width = bl_af_dim(lines, 0), matrix = width * bl_af_dim(lines, 1);
  for (int64_t done = 1; done <= bl_tensor_count(lines); done++) {
    const bl_tensor value = bl_constant_load("an element", lines->dtype, data);
    data += bl_dtype_size(lines->dtype);
    print_element(to, &value, precision);
    if (done % width == 0) fputc('\n', to);
    if (done % matrix == 0) fputc('\n', to);
  }
}

static af_err print(bl_af_call *call, FILE *to, const char *title, af_array in, int precision,
                    bool by_rows) {
  enum { MOST_DIGITS = 1074 };  // that a double can have after the point
  REQUIRE_POINTER(title);
  REQUIRE(AF_ERR_ARG, precision >= 0 && precision <= MOST_DIGITS,
          "precision is %d; it must be from 0 to %d", precision, MOST_DIGITS);
  bl_tensor source;
  TRY(bl_af_input(call, in, "in", &source));
  source = bl_af_numbers(&source);
  const bl_tensor lines = bl_swap_axes(&source, BL_AF_AXIS(0), BL_AF_AXIS(by_rows));
  char *data = malloc(BL_MAX(bl_af_bytes(&lines), 1));
  REQUIRE(AF_ERR_NO_MEM, data, "no host memory to print an array of dims %s", DIMS(&source));
  const af_err error = bl_af_download(call, &lines, data);
  if (error == AF_SUCCESS) {
    fprintf(to, "%s\n[%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "]\n%s", title,
            bl_af_dim(&source, 0), bl_af_dim(&source, 1), bl_af_dim(&source, 2),
            bl_af_dim(&source, 3), bl_tensor_count(&lines) == 0 ? "<empty>\n" : "");
    print_lines(to, &lines, data, precision);
  }
  free(data);
  return error;
}

af_err af_print_array_gen(const char *title, af_array in, int precision) {
  BEGIN();
  return print(call, stdout, title, in, precision, true);
}

af_err af_print_array(af_array in) {
  BEGIN();
  return print(call, stdout, "No Name Array", in, 4, true);
}

af_err af_array_to_string(char **text, const char *title, af_array in, int precision,
                          bool by_rows) {
  BEGIN();
  REQUIRE_POINTER(text);
  char *written = NULL;
  size_t size = 0;
  FILE *to = open_memstream(&written, &size);
  REQUIRE(AF_ERR_NO_MEM, to, "no host memory for the text");
  af_err error = print(call, to, title, in, precision, by_rows);
  const bool is_cut = ferror(to);
  if ((fclose(to) != 0 || is_cut) && error == AF_SUCCESS) {
    error = REFUSE(AF_ERR_NO_MEM, "no host memory for the text");
  }
  if (error == AF_SUCCESS) {
    *text = written;
  } else {
    free(written);
  }
  return error;
}
