// Frameworks call in with the interpreter's lock released and their own held, so taking that lock
// could deadlock. This reads the frames in place instead, as sampling profilers do. A thread's own
// frames cannot change while it is in here.
#include "report/python_stack.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "report/backward_pass.h"

enum { MOST_FRAMES = 6, NAME_SIZE = 512, NONE = -1 };
enum { TYPE_OF_OBJECT = 8, LENGTH_OF_STRING = 16, STATE_OF_STRING = 32, COMPACT_ASCII = 0x60 };

// Offsets in the structures of a 64-bit build that has the global lock.
typedef struct {
  int minor;
  int thread_link, link_frame;             // the thread's frame, perhaps behind a second pointer
  int caller, code, instruction;           // in a frame
  int bytecode, file_name, function_name;  // in a code object
} layout;

static const layout LAYOUTS[] = {
    {9, 24, NONE, 24, 32, NONE, NONE, 104, 112}, {10, 24, NONE, 24, 32, NONE, NONE, 104, 112},
    {11, 56, 8, 48, 32, 56, 184, 112, 120},      {12, 56, 0, 8, 0, 56, 192, 112, 120},
    {13, 72, NONE, 8, 0, 56, 200, 112, 120},     {14, 72, NONE, 8, 0, 56, 208, 112, 120},
    {15, 72, NONE, 8, 0, 56, 208, 112, 120},
};

static struct {
  const layout *layout;
  const void *code_type;
  int (*is_initialised)(void);
  char *(*this_thread)(void);
  int (*line_of_frame)(const void *frame);
  int (*line_of_offset)(const void *code, int offset);
  const char *(*ascii_of)(const void *string);
  uint32_t (*character_of)(const void *string, ptrdiff_t index);
} python;

#define FIND(member, name) (*(void **)&python.member = dlsym(RTLD_DEFAULT, name))

void bl_python_stack_enable(void) {
  const char *(*get_version)(void) = (const char *(*)(void))dlsym(RTLD_DEFAULT, "Py_GetVersion");
  const char *version = get_version ? get_version() : "";
  if (strncmp(version, "3.", 2) != 0 || strstr(version, "free-threading")) return;
  const bool complete =
      FIND(code_type, "PyCode_Type") && FIND(is_initialised, "Py_IsInitialized") &&
      FIND(this_thread, "PyGILState_GetThisThreadState") &&
      FIND(line_of_frame, "PyFrame_GetLineNumber") && FIND(line_of_offset, "PyCode_Addr2Line") &&
      FIND(ascii_of, "PyUnicode_AsUTF8") && FIND(character_of, "PyUnicode_ReadChar");
  for (int i = 0; complete && i < BL_COUNT(LAYOUTS); i++) {
    if (LAYOUTS[i].minor == strtol(version + 2, NULL, 10)) python.layout = &LAYOUTS[i];
  }
}

static const char *pointer_at(const char *structure, int offset) {
  const char *pointer = NULL;
  memcpy(&pointer, structure + offset, sizeof pointer);
  return pointer;
}

static int length_of(const char *string) {
  return (int)(uintptr_t)pointer_at(string, LENGTH_OF_STRING);
}

static char *put_utf8(char *end, uint32_t character) {
  // Python keeps a path's undecodable bytes as surrogates.
  if (character < 0x80 || (character >= 0xDC80 && character <= 0xDCFF)) {
    *end++ = (char)character;
    return end;
  }
  int more = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  *end++ = (char)(0xFF80 >> more | character >> 6 * more);
  while (more-- > 0) *end++ = (char)(0x80 | (character >> 6 * more & 0x3F));
  return end;
}

// The interpreter would allocate to encode any but an ASCII string.
static const char *text_of(const char *string, char buffer[NAME_SIZE]) {
  if ((string[STATE_OF_STRING] & COMPACT_ASCII) == COMPACT_ASCII) return python.ascii_of(string);
  char *end = buffer;
  const ptrdiff_t length = length_of(string);
  for (ptrdiff_t i = 0; i < length && end + 4 < buffer + NAME_SIZE; i++) {
    end = put_utf8(end, python.character_of(string, i));
  }
  *end = '\0';
  return buffer;
}

// A cache's entry has an address in its upper bits, and a value other than 0 in the rest.
enum { CACHE_SIZE = 1024, VALUE_BITS = 16, MOST_VALUE = (1 << VALUE_BITS) - 1 };
typedef _Atomic uint64_t cache[CACHE_SIZE];

static _Atomic uint64_t *entry_for(cache entries, const void *address) {
  return &entries[((uintptr_t)address * 0x9E3779B97F4A7C15ULL >> 32) % CACHE_SIZE];
}

// 0 if the cache has nothing for the address.
static int recall(cache entries, const void *address) {
  const uint64_t entry = atomic_load_explicit(entry_for(entries, address), memory_order_relaxed);
  return entry >> VALUE_BITS == (uintptr_t)address ? (int)(entry & MOST_VALUE) : 0;
}

static void remember(cache entries, const void *address, int value) {
  if (value <= 0 || value > MOST_VALUE) return;
  atomic_store_explicit(entry_for(entries, address), (uintptr_t)address << VALUE_BITS | value,
                        memory_order_relaxed);
}

// Finding a line takes time in proportion to the offset. Short code is never cached, as programs
// compile and drop such snippets, and the next one gets the same addresses.
static int line_of(const char *frame, const char *code) {
  enum { LEAST_CACHED_OFFSET = 512 };
  static cache lines;
  const layout *at = python.layout;
  if (at->instruction == NONE) return python.line_of_frame(frame);
  const char *instruction = pointer_at(frame, at->instruction);
  const int offset = (int)(instruction - (code + at->bytecode));
  if (offset < LEAST_CACHED_OFFSET) return python.line_of_offset(code, offset);
  int line = recall(lines, instruction);
  if (line == 0) remember(lines, instruction, line = python.line_of_offset(code, offset));
  return line;
}

static bool is_graphing_function(const char *name) {
  char buffer[NAME_SIZE];
  return length_of(name) == strlen(BL_GRAPHING_FUNCTION) &&
         strcmp(text_of(name, buffer), BL_GRAPHING_FUNCTION) == 0;
}

typedef enum { USERS, PACKAGES, HIDDEN, OWNER_COUNT } owner;

static owner owner_of_path(const char *file) {
  if (file[0] == '<') return strstr(file, "<frozen") || strstr(file, "<shim") ? HIDDEN : USERS;
  const char *package = strstr(file, "-packages/");
  if (!package) return strstr(file, "/lib/python3") ? HIDDEN : USERS;
  if (strstr(package, BL_LOSS_SCALER_FILE)) return PACKAGES;
  if (strstr(package, "-packages/acl/")) return HIDDEN;
  return strstr(package, "-packages/torch/") || strstr(package, "-packages/torch_npu/") ? HIDDEN
                                                                                        : PACKAGES;
}

// Only the names of installed files are cached, as those last as long as their modules. The length
// is kept too, in case another string does get the address.
static owner owner_of(const char *file_name) {
  static cache owners;
  const int length = length_of(file_name);
  const int known = recall(owners, file_name);
  if (known / OWNER_COUNT == length) return known % OWNER_COUNT;
  char buffer[NAME_SIZE];
  const owner whose = owner_of_path(text_of(file_name, buffer));
  if (whose != USERS) remember(owners, file_name, length * OWNER_COUNT + (int)whose);
  return whose;
}

// Returns the bytes that it has written, or 0 if they would not fit. It is called for each tensor,
// and snprintf would take longer than all the rest.
static size_t put_frame(char *out, size_t most, const char *frame, const char *code) {
  char buffers[2][NAME_SIZE], digits[16], *line = digits + sizeof digits;
  *--line = '\0';
  for (int rest = line_of(frame, code); rest > 0; rest /= 10) *--line = (char)('0' + rest % 10);
  const char *const texts[] = {text_of(pointer_at(code, python.layout->file_name), buffers[0]),
                               line,
                               text_of(pointer_at(code, python.layout->function_name), buffers[1])};
  size_t size = 0;
  for (int i = 0; i < BL_COUNT(texts); i++) {
    const size_t needed = strlen(texts[i]) + 1;
    if (needed > most - size) return 0;
    memcpy(out + size, texts[i], needed);
    size += needed;
  }
  return size;
}

static const char *innermost_frame(void) {
  const layout *at = python.layout;
  const char *thread = at && python.is_initialised() ? python.this_thread() : NULL;
  const char *link = thread ? pointer_at(thread, at->thread_link) : NULL;
  return link && at->link_frame != NONE ? pointer_at(link, at->link_frame) : link;
}

size_t bl_python_stack(char out_text[BL_PYTHON_STACK_SIZE]) {
  const layout *at = python.layout;
  size_t size = 0;
  int count = 0;
  for (const char *frame = innermost_frame(); frame && count < MOST_FRAMES;
       frame = pointer_at(frame, at->caller)) {
    // The low bits are tags. A frame that only marks a call from C has no code.
    const char *code = (const char *)((uintptr_t)pointer_at(frame, at->code) & ~(uintptr_t)3);
    if (!code || pointer_at(code, TYPE_OF_OBJECT) != python.code_type) continue;
    const owner whose = owner_of(pointer_at(code, at->file_name));
    const bool is_shown = whose == USERS || (whose == PACKAGES && count == 0);
    if (!is_shown && !is_graphing_function(pointer_at(code, at->function_name))) continue;
    const size_t written = put_frame(out_text + size, BL_PYTHON_STACK_SIZE - size, frame, code);
    if (written == 0) break;
    size += written;
    count++;
  }
  const bl_site *pass = bl_backward_pass_origin();
  if (!pass || pass->python_size > BL_PYTHON_STACK_SIZE - size) return size;
  memcpy(out_text + size, pass->python, pass->python_size);
  return size + pass->python_size;
}
