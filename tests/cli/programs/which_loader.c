// Prints the real path of each ICD loader in the process, after opening the library that an argument names.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int print_loader(struct dl_phdr_info* library, size_t size, void* unused) {
  (void)size;
  (void)unused;
  char path[PATH_MAX];
  if (strstr(library->dlpi_name, "libOpenCL") && realpath(library->dlpi_name, path)) puts(path);
  return 0;
}

int main(int argc, char** argv) {
  if (argc > 1 && !dlopen(argv[1], RTLD_NOW)) return 1;
  return dl_iterate_phdr(print_loader, NULL);
}
