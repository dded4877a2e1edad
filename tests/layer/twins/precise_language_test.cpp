// Less common parts of the language keep their twins. Each kernel is correct when `over` is 0.

#include <cstdlib>

#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

struct Build {
  const char* options = nullptr;
  Mode mode = Mode::precise;
  std::function<void(Session&)> needs = [](Session&) {};
};

/// Runs one work-item of `k` on 4 zeros. When it is correct it must leave `result` in the first.
void expect_twin(const char* source, int result, const Build& build = {}) {
  const auto program = [&](Session& cl, int over) {
    build.needs(cl);
    cl_mem cells = cl.ints(4);
    cl.launch(with(cl.own(make(clCreateKernel, cl.program(source, build.options), "k"), clReleaseKernel), cells, over));
    if (!over) require(cl.read(cells, 1)[0] == result);
  };
  expect_marked_findings(source, program, Device::any, build.mode);
}

TEST(PreciseLanguage, APrototypeMayBeInABlock) {
  expect_twin(R"(
    kernel void k(global int* cells, int over) {
      int one(void), at(global const int* p, int i);
      { int at(global const int*, int); cells[0] = one() + at(cells, 3 + over); }
    }
    int one(void) { return 1; }
    int at(global const int* p, int i) { return p[i]; }  //> oob-read; arg_name=cells; offset=16
  )",
              1);
}

TEST(PreciseLanguage, OverloadsAreToldApart) {
  static constexpr const char* kSource = R"(
    #define OVERLOAD __attribute__((overloadable))
    OVERLOAD int at(global int* p, int i);
    OVERLOAD int at(int i) { barrier(CLK_GLOBAL_MEM_FENCE); return i; }
    OVERLOAD int at(int* p, int i) { return p[i]; }  //> oob-read; message~private array pair
    OVERLOAD int at(global int* p, int i) { return p[i]; }  //> oob-read; arg_name=cells
    kernel void k(global int* cells, int over) {
      int pair[2] = {1, 2};
      cells[0] = at(5) + at(pair, 1 + over) + at(cells, 3 + over);
    })";
  for (const Mode mode : {Mode::precise, Mode::deep}) expect_twin(kSource, 7, {.mode = mode});
}

TEST(PreciseLanguage, ABuiltInStaysVisibleBesideTheProgramsFunctionsOfItsName) {
  expect_twin(R"(
    typedef struct { int a, b; } Pair;
    __attribute__((overloadable)) Pair min(Pair x, Pair y) { return (Pair){min(x.a, y.a), min(x.b, y.b)}; }
    __attribute__((overloadable)) int max(int x, int y) { return x * y; }
    int atomic_add(global int* p, int i, int j) { return p[i + j]; }  //> oob-read; offset=16
    kernel void k(global int* cells, int over) {
      atomic_add(cells + 3 + over, 10);  //> oob-write; offset=16
      cells[0] = min((Pair){1, 7}, (Pair){3, 4}).b + max(10, 20) + (int)max(1.0f, 2.0f) + atomic_add(cells, 3, over);
    })",
              216);
}

TEST(PreciseLanguage, AHelperIsNoBuiltInForBeginningLikeOne) {
  expect_twin(R"(
    int vload_x(int i, global int* p) { return p[i]; }  //> oob-read; offset=16
    int work_group_sum(int i) { return i + 1; }
    int get_local_id_of(int i) { return i; }
    kernel void k(global int* cells, int over) { cells[0] = work_group_sum(vload_x(get_local_id_of(3 + over), cells)); }
  )",
              1, {.mode = Mode::deep});
}

TEST(PreciseLanguage, ABuiltInThatTheProgramDeclaresIsStillChecked) {
  expect_twin(R"(
    __attribute__((overloadable)) int2 vload2(size_t, const global int*);
    kernel void k(global int* cells, int over) { cells[0] = 1 + vload2(1 + over, cells).y; }  //> oob-read; offset=16
  )",
              1);
}

TEST(PreciseLanguage, LocalNamesMayHideTypesAndBuiltIns) {
  static constexpr const char* kSource = R"(
    int at(global int* ulong, int clsan) { typedef char size_t; return ulong[clsan] + sizeof(size_t); }  //> oob-read
    kernel void k(global int* uint, int over) {
      int ulong[2] = {1, 2}, min = at(uint, 3 + over), get_local_id = 4;
      enum { uchar = 8 };
      barrier(CLK_GLOBAL_MEM_FENCE);
      uint[3 + over] = 0;  //> oob-write; arg_name=uint
      uint[0] = ulong[1 + over] + min + get_local_id + uchar;  //> oob-read; message~private array ulong
    })";
  for (const Mode mode : {Mode::precise, Mode::deep}) expect_twin(kSource, 15, {.mode = mode});
}

TEST(PreciseLanguage, TypesOutsideFunctionsMayCallHelpers) {
  expect_twin(R"(
    short at(global int* p, int i) { return p[i]; }  //> oob-read; offset=16
    typedef __typeof__(at(0, 0)) Value;
    struct Bytes { char each[sizeof(at(0, 0))]; };
    constant int size = sizeof(at(0, 0));
    __typeof__(at(0, 0)) twice(__typeof__(at(0, 0)) x) { return 2 * x; }
    kernel void k(global int* cells, int over) {
      const Value value = at(cells, 3 + over);
      cells[0] = value + twice(size) + sizeof(struct Bytes);
    })",
              6);
}

TEST(PreciseLanguage, ALoopMayHaveAPragmaAndAnAttribute) {
  // NVIDIA's compiler refuses the pair.
  const auto needs = [](Session& cl) { cl.need(CL_DEVICE_TYPE, CL_DEVICE_TYPE_CPU); };
  static constexpr const char* kSource = R"(
    kernel void k(global int* cells, int over) {
      if (over >= 0)
    #pragma unroll
        __attribute__((opencl_unroll_hint)) for (int i = 0; i < 3; i++) cells[0] += 1 + cells[1 + i + over];  //> oob-read
    #pragma unroll 2
      __attribute__((opencl_unroll_hint(2))) for (int i = 0; i < 2; i++) { cells[0]++; barrier(CLK_GLOBAL_MEM_FENCE); }
    })";
  for (const Mode mode : {Mode::precise, Mode::deep}) expect_twin(kSource, 5, {.mode = mode, .needs = needs});
}

TEST(PreciseLanguage, BoundsFollowACastOutOfTheGenericAddressSpace) {
  const auto needs = [](Session& cl) { cl.need(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, 1); };
  expect_twin(R"(
    int in_global(int* p, int i) { return to_global(p)[i]; }  //> oob-read; arg_name=cells; offset=16
    int in_local(int* p, int i) { local int* shared = to_local(p); return shared[i]; }  //> oob-read; message~local array
    int in_private(int* p, int i) { return *to_private(p + i); }  //> oob-read; message~private array pair
    kernel void k(global int* cells, int over) {
      local int tile[1];
      int pair[2] = {1, 2}, *any = cells;
      tile[0] = 4;
      cells[0] = in_global(cells, 3 + over) + in_local(tile, over) + in_private(pair, 1 + over) +
                 (get_fence(any) == CLK_GLOBAL_MEM_FENCE);
    })",
              7, {.options = "-cl-std=CL2.0", .needs = needs});
}

TEST(PreciseLanguage, ASubGroupsBlockIsChecked) {
  static constexpr const char* kSource = R"(
    kernel void k(global uint* cells, int over) {
      global uint* last = cells + 256 - 2 * get_max_sub_group_size();
      const uint2 block = intel_sub_group_block_read2(last + 4 * over);  //> oob-read; offset=1024
      if (get_sub_group_id() == 0) intel_sub_group_block_write2(last + 4 * over, block + 1);  //> oob-write; offset=1024
    })";
  expect_marked_findings(kSource, [](Session& cl, int over) {
    std::string extensions(1 << 16, '\0');
    must(clGetDeviceInfo(cl.device, CL_DEVICE_EXTENSIONS, extensions.size(), extensions.data(), nullptr));
    if (extensions.find("cl_intel_subgroups") == std::string::npos) std::exit(kUnsupported);
    cl_mem cells = cl.ints(256);
    cl.launch(with(cl.kernel("k", kSource), cells, over), {.global = 64, .local = 64});
    require(cl.read(cells, 256)[255] == 1 - over);
  });
}

}  // namespace
}  // namespace clsan::testing
