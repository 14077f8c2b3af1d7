// Findings in SARIF 2.1.0, with the members that GitHub's code scanning requires.
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "report/finding_json.h"

#define SCHEMA \
  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
#define ROOT_ID "%SRCROOT%"

static const struct {
  bl_finding_level level;  // the usual one
  const char *title, *advice;
} RULES[] = {
    [BL_FINDING_OUT_OF_BOUNDS] = {BL_FINDING_ERROR, "An access lies outside its memory",
                                  "Check the shape, strides and indices against the allocation."},
    [BL_FINDING_USE_AFTER_FREE] = {BL_FINDING_ERROR, "Memory is used after it was freed",
                                   "Free memory once, after the last work that uses it."},
    [BL_FINDING_BAD_HANDLE] = {BL_FINDING_ERROR, "A handle is destroyed or of the wrong kind",
                               "Use a handle only between its creation and its destruction."},
    [BL_FINDING_MISSING_SYNC] = {BL_FINDING_ERROR, "Memory is touched while queued work uses it",
                                 "Synchronise the stream, or wait for an event, in between."},
    [BL_FINDING_LEAK] = {BL_FINDING_ERROR, "A resource is never released",
                         "Release it after its last use."},
    [BL_FINDING_RACE] = {BL_FINDING_ERROR, "Two accesses have no fixed order, and one writes",
                         "Order the accesses, or give each its own memory."},
    [BL_FINDING_DEADLOCK] = {BL_FINDING_ERROR, "A wait can never end",
                             "Match each wait with what it waits for."},
    [BL_FINDING_MISALIGNED] = {BL_FINDING_ERROR, "An operand is not aligned",
                               "Round its offset to the alignment that the chip needs."},
    [BL_FINDING_UNMAPPED] = {BL_FINDING_ERROR, "The device cannot reach an address",
                             "Copy or map the data to the device first."},
    [BL_FINDING_SCALAR_INPUT] = {BL_FINDING_ERROR, "An AI CPU operator gets a tensor of rank 0",
                                 "Give the tensor an axis of length 1."},
    [BL_FINDING_UNINITIALISED] = {BL_FINDING_WARNING, "Memory is read before anything writes it",
                                  "Fill the memory, or copy data into it, first."},
    [BL_FINDING_STALE] = {BL_FINDING_WARNING, "The host's and the device's copies differ",
                          "Update the copy that is read."},
    [BL_FINDING_TRAP] = {BL_FINDING_ERROR, "A kernel or a node stops at a failed condition",
                         "Correct the assertion's cause, the divisor or the argument."},
    [BL_FINDING_UNPORTABLE] = {BL_FINDING_WARNING, "The chip may refuse a call",
                               "Use a type, shape or layout that the chip is known to accept."},
    [BL_FINDING_MISMATCH] =
        {BL_FINDING_ERROR, "A call disagrees with other ranks or with its model",
         "Make the ranks' calls alike, or give a model what it was converted for."},
    [BL_FINDING_NOT_FINITE] = {BL_FINDING_ERROR, "Finite inputs give a NaN or an infinity",
                               "Keep the operator's inputs within its range."},
};
_Static_assert(BL_COUNT(RULES) == BL_FINDING_KIND_COUNT, "each kind of finding needs a rule");

static json_t *rule_for(bl_finding_kind kind) {
  const char *name = bl_finding_kind_name(kind);
  return json_pack("{ss ss s{ss} s{ss++} s{ss} s{ss} s{s[s]}}", "id", name, "name", name,
                   "shortDescription", "text", RULES[kind].title, "fullDescription", "text",
                   RULES[kind].title, ". ", RULES[kind].advice, "help", "text", RULES[kind].advice,
                   "defaultConfiguration", "level", bl_finding_level_name(RULES[kind].level),
                   "properties", "tags", "correctness");
}

static json_t *uri_of(const char *path, const char *end) {
  char *uri = malloc(strlen("file://") + 3 * strlen(path) + strlen(end) + 1);
  if (!uri) return NULL;
  char *out = stpcpy(uri, *path == '/' || !*path ? "file://" : "");
  for (const unsigned char *c = (const unsigned char *)path; *c; c++) {
    const bool is_plain = *c < 0x80 && (isalnum(*c) || strchr("/-._~", *c));
    out += sprintf(out, is_plain ? "%c" : "%%%02X", *c);
  }
  (void)stpcpy(out, end);
  json_t *text = json_string(uri);
  free(uri);
  return text;
}

// Python has frames in such files as "<string>".
static bool has_source(const bl_frame *frame) { return frame->file && frame->file[0] != '<'; }

// The frame's file, or else its module. The name is relative if that lies below `root`.
static const char *path_of(const bl_frame *frame, const char *root) {
  const char *path = has_source(frame) ? frame->file : frame->module;
  const size_t length = root ? strlen(root) : 0;
  if (root && strncmp(path, root, length) == 0 && path[length] == '/') path += length + 1;
  while (strncmp(path, "./", 2) == 0) path += 2;
  return path;
}

// How well a reader of the repository could find and change the frame's line.
static int merit_of(const bl_frame *frame, const char *root) {
  if (!has_source(frame)) return 0;
  const char *path = path_of(frame, root);
  return *path == '/' || strstr(path, "site-packages/") ? 1 : 2;
}

// The innermost of the best frames of `trace`, if it is better than `best`, which may be NULL.
static const bl_frame *best_frame(const bl_backtrace *trace, const bl_frame *best,
                                  const char *root) {
  for (const bl_frame *frame = trace->frames; frame < trace->frames + trace->count; frame++) {
    if (!best || merit_of(frame, root) > merit_of(best, root)) best = frame;
  }
  return best;
}

// Code scanning wants a line even where none is known.
static json_t *location_of(const bl_frame *frame, const char *root) {
  const char *path = path_of(frame, root);
  return json_pack(
      "{s{s{so ss*} s{si}} so*}", "physicalLocation", "artifactLocation", "uri", uri_of(path, ""),
      "uriBaseId", *path == '/' ? NULL : ROOT_ID, "region", "startLine",
      has_source(frame) ? BL_MAX(frame->line, 1) : 1, "logicalLocations",
      frame->function ? json_pack("[{so}]", "name", bl_json_text(frame->function)) : NULL);
}

static json_t *stack_of(const char *label, const bl_backtrace *trace, const char *root) {
  json_t *frames = json_array();
  for (int i = 0; i < trace->count; i++) {
    json_array_append_new(frames,
                          json_pack("{so}", "location", location_of(&trace->frames[i], root)));
  }
  return json_pack("{s{so} so}", "message", "text", bl_json_text(label), "frames", frames);
}

// "[text](target)" would become a link.
static void print_unlinked(FILE *out, const char *text) {
  for (; *text; text++) {
    fputc(*text, out);
    if (text[0] == ']' && text[1] == '(') fputc(' ', out);
  }
}

// Code scanning shows a related location only where the message links to its id.
static void print_message(FILE *out, const bl_finding_record *record) {
  if (record->operation) {
    print_unlinked(out, record->operation);
    fputs(": ", out);
  }
  print_unlinked(out, record->message);
  fputc('.', out);
  for (int i = 0; i < record->place_count; i++) {
    if (record->places[i].trace.count == 0) continue;
    fputc('\n', out);
    print_unlinked(out, record->places[i].label);
    fprintf(out, " [here](%d)", i + 1);
  }
  if (!record->help) return;
  fputs("\nhelp: ", out);
  print_unlinked(out, record->help);
}

// It leaves out lines, sizes and the checkout's folder, so that an alert outlasts edits. `seen`
// counts the findings that would otherwise share one.
static json_t *fingerprint_of(const bl_finding_record *record, const bl_frame *frame,
                              const char *root, json_t *seen) {
  const char *const parts[] = {bl_finding_kind_name(record->kind), record->operation,
                               path_of(frame, root), frame->function};
  uint64_t hash = 0;
  for (int i = 0; i < BL_COUNT(parts); i++) hash = bl_hash_more(hash, parts[i]);
  char key[sizeof "0123456789abcdef"];
  (void)snprintf(key, sizeof key, "%016" PRIx64, hash);
  const int number = (int)json_integer_value(json_object_get(seen, key)) + 1;
  json_object_set_new(seen, key, json_integer(number));
  return json_sprintf("%s:%d", key, number);
}

static json_t *result_for(const bl_finding_record *record, const bl_report *report,
                          const char *root, json_t *seen) {
  json_t *related = json_array(), *stacks = json_array();
  const bl_frame *best = NULL, program = {.module = report->process.program};
  for (int i = 0; i < record->place_count; i++) {
    const bl_backtrace *trace = &record->places[i].trace;
    if (trace->count == 0) continue;
    best = best_frame(trace, best, root);
    json_t *location = location_of(best_frame(trace, NULL, root), root);
    json_object_update_new(location, json_pack("{si s{so}}", "id", i + 1, "message", "text",
                                               bl_json_text(record->places[i].label)));
    json_array_append_new(related, location);
    json_array_append_new(stacks, stack_of(record->places[i].label, trace, root));
  }
  if (!best) best = &program;
  char *message = bl_finding_text(print_message, record);
  json_t *result = json_pack(
      "{ss si ss s{so} s[o] so so s{so} sI}", "ruleId", bl_finding_kind_name(record->kind),
      "ruleIndex", (int)record->kind, "level", bl_finding_level_name(record->level), "message",
      "text", message ? bl_json_text(message) : NULL, "locations", location_of(best, root),
      "relatedLocations", related, "stacks", stacks, "partialFingerprints", "belayFinding/v1",
      fingerprint_of(record, best, root, seen), "occurrenceCount", (json_int_t)record->count);
  free(message);
  return result;
}

json_t *bl_report_to_sarif(const bl_report *report, const char *root) {
  json_t *rules = json_array(), *results = json_array(), *seen = json_object();
  bool whole = true;
  for (int kind = 0; kind < BL_FINDING_KIND_COUNT; kind++) {
    whole &= json_array_append_new(rules, rule_for(kind)) == 0;
  }
  for (const bl_finding_record *record = report->first; record; record = record->next) {
    if (record->suppressed) continue;
    whole &= json_array_append_new(results, result_for(record, report, root, seen)) == 0;
  }
  json_decref(seen);
  json_t *bases = root ? json_pack("{s{so}}", ROOT_ID, "uri", uri_of(root, "/")) : NULL;
  json_t *log =
      json_pack("{ss ss s[{s{s{ss ss so}} s[{sb}] so* so}]}", "$schema", SCHEMA, "version", "2.1.0",
                "runs", "tool", "driver", "name", "Belay", "semanticVersion", BELAY_VERSION,
                "rules", rules, "invocations", "executionSuccessful", report->process.complete,
                "originalUriBaseIds", bases, "results", results);
  if (whole) return log;
  json_decref(log);
  return NULL;
}
