#include "cli/explain/rule_index.h"

#include <stdlib.h>

#include "cli/process.h"

enum { HASH_BITS = 15 };

typedef struct {
  uint64_t key;
  const bl_rule *rule;
  uint16_t next;  // with the same hash
} entry;

struct bl_rule_index {
  uint8_t parts[256];
  uint16_t first[1 << HASH_BITS];
  entry entries[];  // 0 is unused, and ends a list
};

// The shift drops whatever came before the key's bytes.
static uint64_t key_only(uint64_t bytes) { return bytes << (64 - 8 * BL_KEY_LENGTH); }

static unsigned hash(uint64_t bytes) {
  return (bytes * key_only(0x9e3779b97fULL)) >> (64 - HASH_BITS);
}

bl_rule_index *bl_rule_index_create(void) {
  const size_t most_entries = 1 + (size_t)bl_rule_count * BL_MOST_KEYS;
  bl_rule_index *index = bl_cli_allocated(calloc(1, sizeof *index + most_entries * sizeof(entry)));
  for (int byte = 0; byte < 256; byte++) index->parts[byte] = bl_key_part(byte);

  uint16_t count = 0;
  // Backwards, so that each list is in the table's order.
  for (int i = bl_rule_count - 1; i >= 0; i--) {
    uint64_t keys[BL_MOST_KEYS];
    for (int k = bl_pattern_keys(bl_rules[i].pattern, keys) - 1; k >= 0; k--) {
      uint16_t *first = &index->first[hash(keys[k])];
      index->entries[++count] = (entry){key_only(keys[k]), &bl_rules[i], *first};
      *first = count;
    }
  }
  return index;
}

void bl_rule_index_destroy(bl_rule_index *index) { free(index); }

// Where the key that ends before `end` starts, or NULL if blanks stretch it too far.
static const char *key_start(const char *end) {
  int parts = 0;
  for (const char *start = end - 1; end - start <= BL_LOOKBEHIND; start--) {
    if (!bl_is_blank(*start) && ++parts == BL_KEY_LENGTH) return start;
  }
  return NULL;
}

static bool try_rules(const bl_rule_index *index, uint64_t key, const char *end, bl_hit *out_hit) {
  const char *start = NULL;
  for (unsigned i = index->first[hash(key)]; i; i = index->entries[i].next) {
    const entry *candidate = &index->entries[i];
    if (candidate->key != key_only(key)) continue;
    if (!start && !(start = key_start(end))) return false;
    if (bl_pattern_match(candidate->rule->pattern, start, &out_hit->match)) {
      out_hit->rule = candidate->rule;
      out_hit->start = start;
      return true;
    }
  }
  return false;
}

bool bl_rule_index_next(const bl_rule_index *index, bl_cursor *cursor, const char *stop,
                        bl_hit *out_hit) {
  const char *next = cursor->next;
  uint64_t key = cursor->key;
  bool found = false;
  while (next < stop) {
    const uint8_t part = index->parts[(unsigned char)*next++];
    // Without a branch: blanks come too irregularly to predict.
    key = key << (part ? 8 : 0) | part;
    if (__builtin_expect(index->first[hash(key)], 0) && part &&
        try_rules(index, key, next, out_hit)) {
      found = true;
      break;
    }
  }
  *cursor = (bl_cursor){next, key};
  return found;
}
