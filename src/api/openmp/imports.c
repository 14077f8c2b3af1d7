// Reads a loaded object's dynamic symbols. It is part of both the launcher and the device library.
#include <stddef.h>
#include <stdint.h>

#include "api/openmp/relaunch.h"

// AddressSanitizer would refuse to start behind a preloaded library. These hide nothing from it.
BL_OMP_PUBLIC const char *bl_omp_asan_options(void) __asm__("__asan_default_options");
const char *bl_omp_asan_options(void) { return "verify_asan_link_order=0"; }

// The loader has relocated the entry, unless the section is read-only.
static const void *table_of(uintptr_t bias, const ElfW(Dyn) * entry, int tag) {
  while (entry->d_tag != DT_NULL && entry->d_tag != tag) entry++;
  if (entry->d_tag == DT_NULL) return NULL;
  const uintptr_t address = entry->d_un.d_ptr;
  return (const void *)(address < bias ? address + bias : address);
}

static size_t size_of(const ElfW(Dyn) * entry, int tag) {
  while (entry->d_tag != DT_NULL && entry->d_tag != tag) entry++;
  return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

// Relocations name every import. The hash table gives no count of them.
bool bl_omp_imports(uintptr_t bias, const ElfW(Dyn) * dynamic, const char *prefix) {
  if (!dynamic) return false;
  static const int TABLES[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
  const ElfW(Sym) *symbols = table_of(bias, dynamic, DT_SYMTAB);
  const char *names = table_of(bias, dynamic, DT_STRTAB);
  for (int table = 0; table < 2 && symbols && names; table++) {
    const ElfW(Rela) *relocations = table_of(bias, dynamic, TABLES[table][0]);
    const size_t count = size_of(dynamic, TABLES[table][1]) / sizeof *relocations;
    for (size_t i = table ? size_of(dynamic, DT_RELACOUNT) : 0; relocations && i < count; i++) {
      const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
      if (symbol->st_shndx != SHN_UNDEF) continue;
      // By hand, since a sanitizer that wraps strncmp may not have started.
      const char *name = names + symbol->st_name, *wanted = prefix;
      while (*wanted && *wanted == *name++) wanted++;
      if (!*wanted) return true;
    }
  }
  return false;
}
