// Plays a loader whose table has as many entries as the second argument says, and ends at a page that cannot be read.
// It prints the status and the number of entries with which the layer answers, and the number in the headers.
#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static cl_int unload_compiler(void) { return 42; }

int main(int argc, char** argv) {
  if (argc != 3) return 1;
  const cl_uint entries = atoi(argv[2]);
  const size_t page = sysconf(_SC_PAGESIZE);
  char* pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + page, page, PROT_NONE);
  cl_icd_dispatch* table = (cl_icd_dispatch*)(pages + page - entries * sizeof(void*));
  table->clUnloadCompiler = unload_compiler;

  __typeof__(clInitLayer)* init = dlsym(dlopen(argv[1], RTLD_NOW), "clInitLayer");
  cl_uint used = 0;
  const cl_icd_dispatch* hooks = NULL;
  const cl_int status = init(entries, table, &used, &hooks);
  printf("%d %u %zu\n", status, used, sizeof *table / sizeof(void*));
  return status == CL_SUCCESS && hooks->clUnloadCompiler() != 42;
}
