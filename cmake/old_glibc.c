// GCC's runtime, which clsan links statically, calls two functions that are newer than all else that clsan needs of
// glibc. These stand in for them, and are hidden from other libraries.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

// For std::random_device. It came with glibc 2.36.
__attribute__((visibility("hidden"))) uint32_t arc4random(void) {
  uint32_t value = 0;
  if (TEMP_FAILURE_RETRY(getrandom(&value, sizeof value, 0)) != sizeof value) abort();
  return value;
}

#ifdef DLFO_EH_SEGMENT_TYPE
struct Search {
  uintptr_t address;
  struct dl_find_object* result;
};

static int find_unwind_table(struct dl_phdr_info* module, size_t size, void* data) {
  (void)size;
  const struct Search* search = data;
  int holds_address = 0;
  void* table = NULL;
  for (const ElfW(Phdr)* segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; ++segment) {
    const uintptr_t begin = module->dlpi_addr + segment->p_vaddr;
    if (segment->p_type == PT_LOAD && search->address - begin < segment->p_memsz) holds_address = 1;
    if (segment->p_type == DLFO_EH_SEGMENT_TYPE) table = (void*)begin;
  }
  if (holds_address) *search->result = (struct dl_find_object){.dlfo_eh_frame = table};
  return holds_address;
}

// For exceptions, which need only the unwind table. It came with glibc 2.35.
__attribute__((visibility("hidden"))) int _dl_find_object(void* address, struct dl_find_object* result) {
  struct Search search = {(uintptr_t)address, result};
  return dl_iterate_phdr(find_unwind_table, &search) ? 0 : -1;
}
#endif
