// Joins the files that its arguments name, and runs their kernel "fill" with five work-items on four floats.
// With DIE in its environment it then dies by SIGKILL.
#include <signal.h>

#include "example.h"

int main(int argc, char** argv) {
  static char source[1 << 16];
  size_t size = 0;
  for (int index = 1; index < argc; ++index) {
    FILE* file = fopen(argv[index], "rb");
    if (!file) return EXIT_FAILURE;
    size += fread(source + size, 1, sizeof source - 1 - size, file);
    fclose(file);
  }

  const Example example = example_open(source, "fill");
  float cells[4] = {0};
  cl_mem buffer = example_buffer(example, 0, cells, sizeof cells);
  const size_t work_items = 5;
  check(clEnqueueNDRangeKernel(example.queue, example.kernel, 1, NULL, &work_items, NULL, 0, NULL, NULL), "launch");
  check(clFinish(example.queue), "clFinish");
  if (getenv("DIE")) raise(SIGKILL);
  clReleaseMemObject(buffer);
  example_close(example);
  return EXIT_SUCCESS;
}
