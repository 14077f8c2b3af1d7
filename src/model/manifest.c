#include "model/manifest.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "base/printable.h"

static const bl_element_type TYPES[] = {
    {"float32", 1, 0, 4},    {"uint8", 2, 4, 1},     {"int8", 3, 2, 1},    {"uint16", 4, 7, 2},
    {"int16", 5, 6, 2},      {"int32", 6, 3, 4},     {"int64", 7, 9, 8},   {"bool", 9, 12, 1},
    {"float16", 10, 1, 2},   {"float64", 11, 11, 8}, {"uint32", 12, 8, 4}, {"uint64", 13, 10, 8},
    {"bfloat16", 16, 27, 2},
};

typedef struct {
  bl_manifest *manifest;
  int64_t *next_number;
} parser;

#define EXPECT(condition, what)                                              \
  do {                                                                       \
    if (!(condition)) return BL_FAIL(BL_INVALID_ARGUMENT, "bad %s", (what)); \
  } while (0)

static bl_status need(const void *memory) {
  return memory ? BL_OK : BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for the model's manifest");
}

bool bl_model_shapes_equal(bl_model_shape a, bl_model_shape b) {
  return a.rank == b.rank && (a.rank == 0 || !memcmp(a.dims, b.dims, a.rank * sizeof *a.dims));
}

bool bl_model_shape_size(bl_model_shape shape, const bl_element_type *type, size_t *out_size) {
  int64_t size = (int64_t)type->size;
  for (int axis = 0; axis < shape.rank; axis++) {
    if (shape.dims[axis] < 0 || __builtin_mul_overflow(size, shape.dims[axis], &size)) return false;
  }
  *out_size = (size_t)size;
  return true;
}

bl_shape_label bl_model_shape_label(bl_model_shape shape) {
  enum { LONGEST_NUMBER = 32 };
  bl_shape_label label = {"["};
  char *end = label.text + 1;
  int axis = 0;
  for (; axis < shape.rank && end + LONGEST_NUMBER < label.text + sizeof label.text; axis++) {
    end += snprintf(end, LONGEST_NUMBER, "%s%" PRId64, axis ? ", " : "", shape.dims[axis]);
  }
  stpcpy(end, axis < shape.rank ? ", ...]" : "]");
  return label;
}

static bl_status parse_shape(parser *self, const json_t *list, bl_model_shape *out) {
  EXPECT(json_is_array(list) && json_array_size(list) <= BL_MODEL_MOST_DIMS, "shape");
  *out = (bl_model_shape){(int)json_array_size(list), self->next_number};
  for (int axis = 0; axis < out->rank; axis++) {
    const json_t *dim = json_array_get(list, axis);
    EXPECT(json_is_integer(dim) && json_integer_value(dim) >= BL_FREE_RANK, "length of an axis");
    *self->next_number++ = json_integer_value(dim);
  }
  return BL_OK;
}

static bl_status parse_tensor(parser *self, json_t *entry, size_t index) {
  const size_t input_count = self->manifest->input_count;
  const bool is_input = index < input_count;
  bl_model_tensor *tensor = &self->manifest->tensors[index];
  json_t *shape = NULL, *lowest = NULL, *highest = NULL;
  json_int_t size = 0;
  const char *type = NULL;
  EXPECT(!json_unpack(entry, "{ss s?s ss si sI so s?o s?o}", "name", &tensor->name, "value",
                      &tensor->value, "type", &type, "format", &tensor->format, "size", &size,
                      "shape", &shape, "lowest", &lowest, "highest", &highest),
         "input or output");
  for (int i = 0; i < BL_COUNT(TYPES); i++) {
    if (strcmp(TYPES[i].name, type) == 0) tensor->type = &TYPES[i];
  }
  EXPECT(tensor->type && size >= 0 && (tensor->value || is_input), "input or output");
  tensor->size = (size_t)size;
  BL_TRY(parse_shape(self, shape, &tensor->shape));
  if (lowest || highest) {
    BL_TRY(parse_shape(self, lowest, &tensor->lowest));
    BL_TRY(parse_shape(self, highest, &tensor->highest));
    EXPECT(tensor->lowest.rank == tensor->highest.rank, "range of shapes");
  }
  char *label = NULL;
  if (asprintf(&label, "%s %zu '%.200s'", is_input ? "input" : "output",
               is_input ? index : index - input_count, tensor->name) < 0) {
    return need(NULL);
  }
  tensor->label = bl_make_printable(label);
  return BL_OK;
}

static bl_status parse_tensors(parser *self, const json_t *inputs, const json_t *outputs) {
  bl_manifest *manifest = self->manifest;
  const size_t input_count = json_array_size(inputs),
               count = input_count + json_array_size(outputs);
  EXPECT(json_is_array(inputs) && count > input_count && count <= BL_MOST_MODEL_TENSORS,
         "number of inputs and outputs");
  BL_TRY(need(manifest->tensors = calloc(count, sizeof *manifest->tensors)));
  manifest->input_count = input_count;
  manifest->tensor_count = count;
  for (size_t i = 0; i < count; i++) {
    json_t *entry =
        i < input_count ? json_array_get(inputs, i) : json_array_get(outputs, i - input_count);
    BL_TRY(parse_tensor(self, entry, i));
  }
  return BL_OK;
}

static bl_status parse_gear(parser *self, json_t *entry, bl_gear *gear) {
  const bl_manifest *manifest = self->manifest;
  json_t *key = NULL, *shapes = NULL;
  EXPECT(!json_unpack(entry, "{so so}", "key", &key, "shapes", &shapes) &&
             json_array_size(shapes) == manifest->tensor_count,
         "gear");
  BL_TRY(parse_shape(self, key, &gear->key));
  EXPECT(manifest->gear_kind != BL_GEARS_BATCH || gear->key.rank == 1, "batch size");
  EXPECT(manifest->gear_kind != BL_GEARS_IMAGE || gear->key.rank == 2, "image size");
  BL_TRY(need(gear->shapes = calloc(manifest->tensor_count, sizeof *gear->shapes)));
  for (size_t i = 0; i < manifest->tensor_count; i++) {
    const bl_model_tensor *tensor = &manifest->tensors[i];
    size_t size = 0;
    BL_TRY(parse_shape(self, json_array_get(shapes, i), &gear->shapes[i]));
    EXPECT(i >= manifest->input_count || tensor->lowest.rank > 0 ||
               bl_model_shape_size(gear->shapes[i], tensor->type, &size),
           "shape of an input");
  }
  return BL_OK;
}

static bl_status parse_gears(parser *self, const char *kind, const json_t *list, int largest) {
  static const char *const KINDS[] = {[BL_GEARS_NONE] = "none",
                                      [BL_GEARS_BATCH] = "batch",
                                      [BL_GEARS_IMAGE] = "image",
                                      [BL_GEARS_DIMS] = "dims"};
  bl_manifest *manifest = self->manifest;
  int known = 0;
  while (known < BL_COUNT(KINDS) && strcmp(KINDS[known], kind) != 0) known++;
  EXPECT(known < BL_COUNT(KINDS), "kind of gears");
  const size_t count = json_array_size(list);
  EXPECT(largest >= 0 && (size_t)largest < count && count <= BL_MOST_GEARS, "number of gears");
  BL_TRY(need(manifest->gears = calloc(count, sizeof *manifest->gears)));
  manifest->gear_kind = known;
  manifest->gear_count = count;
  manifest->chosen_gear = manifest->largest_gear = largest;
  for (size_t i = 0; i < count; i++) {
    BL_TRY(parse_gear(self, json_array_get(list, i), &manifest->gears[i]));
  }
  return BL_OK;
}

static bl_status parse_probes(bl_manifest *manifest, const json_t *list) {
  EXPECT(json_is_array(list), "list of probes");
  manifest->probe_count = json_array_size(list);
  BL_TRY(need(manifest->probes = calloc(manifest->probe_count + 1, sizeof *manifest->probes)));
  for (size_t i = 0; i < manifest->probe_count; i++) {
    const char *label = NULL;
    int is_input = 0, is_half = 0, is_masked = 0;
    EXPECT(!json_unpack(json_array_get(list, i), "{ss s?b s?b s?b}", "label", &label, "input",
                        &is_input, "half", &is_half, "masked", &is_masked),
           "probe");
    manifest->probes[i] = (bl_probe){label, is_input, is_half, is_masked};
  }
  return BL_OK;
}

static bl_status parse(bl_manifest *self, const char *text, size_t size) {
  self->json = json_loadb(text, size, 0, NULL);
  json_t *inputs = NULL, *outputs = NULL, *gears = NULL, *probes = NULL, *scalar = NULL;
  const char *soc = NULL, *kind = NULL;
  int largest = 0;
  EXPECT(!json_unpack(self->json, "{ss so so ss so si so s?o}", "soc", &soc, "inputs", &inputs,
                      "outputs", &outputs, "gear_kind", &kind, "gears", &gears, "largest_gear",
                      &largest, "probes", &probes, "scalar_input", &scalar),
         "manifest");
  EXPECT((self->soc = bl_soc_find(soc)), "chip");
  EXPECT(!scalar || !json_unpack(scalar, "{ss ss}", "node", &self->scalar_node, "label",
                                 &self->scalar_label),
         "scalar input");
  // Each number takes at least two bytes of the text.
  BL_TRY(need(self->numbers = malloc((size / 2 + 1) * sizeof *self->numbers)));
  parser state = {self, self->numbers};
  BL_TRY(parse_tensors(&state, inputs, outputs));
  BL_TRY(parse_gears(&state, kind, gears, largest));
  return parse_probes(self, probes);
}

static void destroy(bl_object *object) {
  bl_manifest *self = (bl_manifest *)object;
  for (size_t i = 0; i < self->tensor_count; i++) free(self->tensors[i].label);
  for (size_t i = 0; i < self->gear_count; i++) free(self->gears[i].shapes);
  free(self->tensors);
  free(self->gears);
  free(self->probes);
  free(self->numbers);
  json_decref(self->json);
  free(self);
}

bl_status bl_manifest_parse(const char *text, size_t size, bl_manifest **out_manifest) {
  bl_manifest *self = calloc(1, sizeof *self);
  BL_TRY(need(self));
  bl_object_init(&self->object, destroy);
  const bl_status status = parse(self, text, size);
  if (status == BL_OK) {
    *out_manifest = self;
  } else {
    destroy(&self->object);
  }
  return status;
}
