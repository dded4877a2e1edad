// Mirrors a float4 with a plain array, so the host's struct takes 20 bytes and the kernel's 32. With -g, the report
// shows both layouts.
//
//   cc -g struct_layout.c -lOpenCL -o struct_layout && clsan ./struct_layout

#include "example.h"

enum { COUNT = 1000 };

typedef struct {
  float mass;
  float velocity[4];
} Body;

// The cure is a cl_float4 in the struct above.
static const char* source =
    "typedef struct { float mass; float4 velocity; } Body;\n"
    "kernel void momenta(global const Body* bodies, global float* results) {\n"
    "  size_t i = get_global_id(0);\n"
    "  results[i] = bodies[i].mass * bodies[i].velocity.x;\n"
    "}\n";

int main(void) {
  static Body bodies[COUNT];
  static float results[COUNT];
  for (int i = 0; i < COUNT; ++i) bodies[i] = (Body){2, {(float)i}};

  const Example example = example_open(source, "momenta");
  cl_mem in = example_buffer(example, 0, bodies, sizeof bodies);
  cl_mem out = example_buffer(example, 1, results, sizeof results);
  example_run(example, COUNT, out, results);
  printf("body 10 has momentum %g\n", results[10]);

  clReleaseMemObject(in);
  clReleaseMemObject(out);
  example_close(example);
  return EXIT_SUCCESS;
}
