// Programs that come as SPIR-V. They skip on a driver that takes no IL.

#include <CL/cl_ext.h>

#include <array>
#include <numeric>

#include "harness/extensions.h"
#include "harness/harness.h"
#include "harness/marks.h"
#include "support/spirv.h"

namespace clsan::testing {
namespace {

void need_il(const Session& cl) {
  std::array<char, 1024> versions{};
  clGetDeviceInfo(cl.device, CL_DEVICE_IL_VERSION, versions.size(), versions.data(), nullptr);
  if (!std::string_view{versions.data()}.starts_with("SPIR-V")) std::exit(kUnsupported);
}

std::string il_of(const Session& cl, const std::string& source, const std::string& options = "-O1 -g") {
  need_il(cl);
  const TempFolder folder;
  write_file(folder / "kernel.cl", source);
  return compile_to_spirv(folder / "kernel.cl", options);
}

cl_program il_program(Session& cl, const std::string& module) {
  need_il(cl);
  return cl.own(make(clCreateProgramWithIL, cl.context, module.data(), module.size()), clReleaseProgram);
}

cl_kernel kernel_in(Session& cl, cl_program program, const char* name = "k") {
  return cl.own(make(clCreateKernel, program, name), clReleaseKernel);
}

cl_kernel built_kernel(Session& cl, cl_program program, const char* name = "k") {
  must(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
  return kernel_in(cl, program, name);
}

cl_kernel il_kernel(Session& cl, const std::string& source, const std::string& options = "-O1 -g") {
  return built_kernel(cl, il_program(cl, il_of(cl, source, options)));
}

cl_mem counting(Session& cl, size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 1);
  return cl.buffer(count * sizeof(int), CL_MEM_COPY_HOST_PTR, values.data());
}

class SpirvCode : public ::testing::TestWithParam<const char*> {};

TEST_P(SpirvCode, EachFormOfAccessInEachAddressSpace) {
  const std::string source = R"(
    typedef struct { int cells[6]; } Block;
    constant short table[3] = {1, 2, 3};
    kernel void k(global int* g, constant int* c, local int* l, global Block* blocks, Block block, int over) {
      local long tile[4];
      int own[5] = {0};
      for (int i = 0; i < 8; i++) l[i] = tile[i / 2] = g[i];
      own[4 + over] = 3;         //> oob-write; offset=20; buffer_size=20; message~private array own
      int x = own[4 - over];
      x += g[7 + over];          //> oob-read; kernel=k; arg_name=g; arg_index=0; offset=32; buffer_size=32
      x += c[-over];             //> oob-read; arg_name=c; offset=-4; access_size=4
      x += table[2 + over];      //> oob-read; offset=6; buffer_size=6; message~constant array table
      x += l[7 + over];          //> oob-read; arg_name=l; offset=32
      x += tile[3 + over];       //> oob-read; offset=32; access_size=8; message~local array tile
      x += block.cells[5 + over];  //> oob-read; offset=24; buffer_size=24
      x += atomic_add(g + 7 + over, 2);  //> oob-write; arg_name=g; offset=32
      const int3 three = vload3(1 + over, g);  //> oob-read; offset=24; access_size=12
      vstore2(three.xz, 3 + over, l);          //> oob-write; arg_name=l; offset=32; access_size=8
      vstore_half((float)x, 15 + over, (global half*)g);  //> oob-write; offset=32; access_size=2
      x += frexp((float)x, g + 7 + over);          //> oob-write; offset=32
      blocks[1 + over] = block;                    //> oob-write; arg_name=blocks; offset=48; access_size=24
      x += *(global int*)((global char*)g + 4 + over);  //> misaligned-access; offset=5
      g[(long)over << 40] = x;                          //> oob-write; offset=4398046511104
    })";
  expect_marked_findings(source, [&](Session& cl, int over) {
    cl.launch(with(il_kernel(cl, source, GetParam()), cl.ints(8), cl.ints(8), Local{32}, cl.ints(12),
                   std::array<int, 6>{}, over),
              {.local = 1});
  });
}

TEST_P(SpirvCode, APointerKeepsItsOriginThroughLoopsChoicesCallsAndMemory) {
  const std::string source = R"(
    typedef struct { global int* data; } View;
    __attribute__((noinline)) int* skip(int* p, int n) { return p + n; }
    __attribute__((noinline)) void put(int* p) {
      *p = 1;  //> oob-write; arg_name=a; offset=4032  //> oob-write; message~own, which has 8 bytes
    }
    __attribute__((noinline)) int get(View* view, int i) {
      return view->data[i];  //> oob-read; arg_name=b; offset=64
    }
    kernel void k(global int* a, global int* b, int n, int over) {
      global int* p = a;
      for (int i = 0; i < n + over; i++, p += 2)
        *p += i;  //> oob-write; arg_name=a; offset=32  //> oob-read; arg_name=a; offset=32
      global int* chosen = n > 2 ? b : a;
      chosen[15 + over] = 2;  //> oob-write; arg_name=b; offset=64
      put(skip(a, 7 + 1001 * over));
      int own[2] = {0};
      put(skip(own, 1 + over));
      View view = {b};
      a[0] = own[1] + get(&view, 15 + over);
    })";
  expect_marked_findings(source, [&](Session& cl, int over) {
    cl.launch(
        with(il_kernel(cl, source, GetParam() + std::string(" -cl-std=CL2.0")), cl.ints(8), cl.ints(16), 4, over));
  });
}

// A kernel with many pointers searches them in another way.
TEST_P(SpirvCode, APointerInAStructArgumentIsCheckedAgainstItsAllocation) {
  for (const cl_uint spare_count : {0U, 14U}) {
    std::string source = "typedef struct { ulong data; } View; kernel void k(View view, global int* out, int i";
    for (cl_uint index = 0; index < spare_count; ++index) source += ", local int* spare" + std::to_string(index);
    source += R"() {
      *out = ((global int*)view.data)[i];  //> oob-read; offset=32; buffer_size=32; message~USM shared allocation
    })";
    expect_marked_findings(source, [&](Session& cl, int over) {
      cl_kernel kernel = il_kernel(cl, source, GetParam());
      int* data = usm_ints(cl, UsmKind::shared, 8);
      data[7] = 5;
      const cl_bool yes = CL_TRUE;
      must(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL, sizeof yes, &yes));
      for (cl_uint index = 0; index < spare_count; ++index) must(set_argument(kernel, 3 + index, Local{4}));
      cl_mem out = cl.ints(1);
      cl.launch(with(kernel, std::array{data}, out, 7 + over));
      require(cl.read(out, 1)[0] == (over ? 0 : 5));
      must(usm_free(cl, data));
    });
  }
}

TEST(Spirv, ABufferOverPartOfAnAllocationDoesNotLimitAStoredPointer) {
  const std::string source = R"(
    kernel void k(global int* part, ulong whole, int over) {
      part[0] = ((global int*)whole)[15 + over];  //> oob-read; offset=64; buffer_size=64
    })";
  expect_marked_findings(source, [&](Session& cl, int over) {
    cl_kernel kernel = il_kernel(cl, source);
    void* block = cl.svm(64);
    must(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof block, static_cast<void*>(&block)));
    cl.launch(with(kernel, cl.buffer(16, CL_MEM_USE_HOST_PTR, block), std::array{block}, over));
    cl.finish();
  });
}

TEST(Spirv, AnUnwrittenValueWithoutDebugInformationNamesNoLine) {
  const Result result = run({.mode = Mode::deep}, [](Session& cl) {
    cl.launch(with(il_kernel(cl, "kernel void k(global int* p) { p[0] = p[1] + 1; }", "-O1"), cl.buffer(8)));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "uninit-read"}, {"message", Mentions({"reached a result."})}}));
}

TEST(Spirv, APointerToBytesIsNotShownWithAType) {
  const Result result = run([](Session& cl) {
    const char* source = "kernel void k(global void* out, int i) { ((global int*)out)[i] = 1; }";
    cl.launch(with(il_kernel(cl, source), cl.ints(4), 4));
    cl.finish();
  });
  EXPECT_THAT(result, ::testing::AllOf(HasOnlyError({{"kind", "oob-write"}}), Logs({"= buffer of 16 bytes\n"})));
}

TEST_P(SpirvCode, BadReadsGiveZeroAndARunawayLoopEnds) {
  const Result result = run([&](Session& cl) {
    const char* source = R"(
      typedef struct { int cells[8]; } Block;
      kernel void k(global int* out, global int* in, int n) {
        out[0] = in[n] + 5;
        ((global Block*)out)[1] = ((global Block*)in)[n];
        int i = 0;
        while (in[i] != -1) i++;
        out[1] = i;
      })";
    cl_mem out = counting(cl, 16);
    cl.launch(with(il_kernel(cl, source, GetParam()), out, counting(cl, 8), 8));
    const std::vector<int> values = cl.read(out, 16);
    require(values[0] == 5 && values[7] == 8 && values[8] == 0 && values[15] == 0);
  });
  EXPECT_THAT(result, ::testing::AllOf(ExitsWith(kErrorExitCode), HasFinding({{"kind", "oob-read"}, {"line", 7}})));
}

constexpr const char* kTiledSum = R"(
  kernel void k(global int* sums, global const int* in, local int* spare, int n) {
    local int tile[16];
    const int me = get_local_id(0), i = get_global_id(0);
    event_t copied = async_work_group_copy(spare, in + get_group_id(0) * 16, 16, 0);
    wait_group_events(1, &copied);
    tile[me] = i < n ? in[i] + spare[15 - me] : 0;
    for (int step = 8; step > 0; step /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      if (me >= step) continue;
      tile[me] += tile[me + step];
    }
    if (me == 0) atomic_add(sums, tile[0]);
    sums[1 + i] = i;
  })";

TEST_P(SpirvCode, AKernelWithBarriersGivesItsOwnResults) {
  for (const Mode mode : {Mode::precise, Mode::deep}) {
    const Result result = run({.mode = mode}, [&](Session& cl) {
      cl_mem sums = cl.ints(65);
      cl.launch(with(il_kernel(cl, kTiledSum, GetParam()), sums, counting(cl, 64), Local{64}, 64), {64, 16});
      const std::vector<int> values = cl.read(sums, 65);
      require(values[0] == 64 * 65);
      for (int i = 0; i < 64; ++i) require(values[1 + i] == i);
    });
    EXPECT_THAT(result, ::testing::AllOf(IsClean(), RanOnlyTwins()));
  }
}

TEST_P(SpirvCode, DeepModeFindsRacesAndUnwrittenValuesThatMatter) {
  const std::string source = R"(
    typedef struct { char tag; int value; } Padded;
    kernel void k(global int* out, global int* fresh, global Padded* pairs, int over) {
      local int tile[8], half_written[8];
      const int me = get_local_id(0);
      tile[me] = me;  //> data-race; message~local array tile
      if (me < 4) half_written[me] = 1;
      if (!over) barrier(CLK_LOCAL_MEM_FENCE);
      int sum = tile[7 - me];
      barrier(CLK_LOCAL_MEM_FENCE);
      const int maybe = half_written[me];  //> uninit-read; message~half_written; message~reached a result
      sum += me < 4 + over ? maybe : 0;
      out[over ? me / 2 : me] = sum + 16 * me;  //> data-race; arg_name=out; severity=error
      fresh[me] = 1;
      fresh[16 + me] = fresh[24 + me];
      pairs[me].value = 3;
      pairs[8 + me] = pairs[me];
      if (fresh[8 * over + me] == 77)  //> uninit-read; arg_name=fresh; offset=32; message~decided a branch
        atomic_inc(out + 8);
    })";
  expect_marked_findings(
      source,
      [&](Session& cl, int over) {
        cl.launch(with(il_kernel(cl, source, GetParam()), cl.ints(9), cl.buffer(128), cl.buffer(128), over), {8, 8});
      },
      Device::any, Mode::deep);
}

INSTANTIATE_TEST_SUITE_P(Spirv, SpirvCode, ::testing::Values("-O0 -g", "-O1 -g"),
                         [](const auto& each) { return each.index == 0 ? "Unoptimised" : "Optimised"; });

TEST(Spirv, AnAsyncCopyThatLeavesItsBuffer) {
  const Result result = run([](Session& cl) {
    cl.launch(with(il_kernel(cl, kTiledSum), cl.ints(65), cl.ints(60), Local{64}, 60), {64, 16});
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "oob-read"}, {"line", 5}, {"offset", 240}}));
}

// kernel void Fill<int>(global int* out) { int own[length]; own[i] = length; out[i] = length; }
constexpr const char* kSpecialised = R"(
  OpCapability Addresses
  OpCapability Kernel
  OpCapability Int64
  OpMemoryModel Physical64 OpenCL
  OpEntryPoint Kernel %kernel "_ZTS4FillIiE" %ids
  OpName %own "own"
  OpDecorate %ids BuiltIn GlobalInvocationId
  OpDecorate %length SpecId 7
  %void = OpTypeVoid
  %int = OpTypeInt 32 0
  %long = OpTypeInt 64 0
  %long3 = OpTypeVector %long 3
  %length = OpSpecConstant %int 3
  %array = OpTypeArray %int %length
  %to_ids = OpTypePointer Input %long3
  %to_array = OpTypePointer Function %array
  %to_own = OpTypePointer Function %int
  %to_global = OpTypePointer CrossWorkgroup %int
  %type = OpTypeFunction %void %to_global
  %ids = OpVariable %to_ids Input
  %kernel = OpFunction %void None %type
  %out = OpFunctionParameter %to_global
  %start = OpLabel
  %own = OpVariable %to_array Function
  %all = OpLoad %long3 %ids
  %i = OpCompositeExtract %long %all 0
  %mine = OpInBoundsAccessChain %to_own %own %i
  OpStore %mine %length
  %result = OpInBoundsPtrAccessChain %to_global %out %i
  OpStore %result %length
  OpReturn
  OpFunctionEnd)";

TEST(Spirv, SpecialisationConstantsGiveValuesAndSizes) {
  const auto with_length = [](int length) {
    return run([=](Session& cl) {
      cl_program program = il_program(cl, assemble_spirv(kSpecialised));
      if (length != 3) must(clSetProgramSpecializationConstant(program, 7, sizeof length, &length));
      cl_mem out = cl.ints(5);
      cl.launch(with(built_kernel(cl, program, "_ZTS4FillIiE"), out), {5});
      require(cl.read(out, 5)[4] == length);
    });
  };
  EXPECT_THAT(with_length(5), ::testing::AllOf(IsClean(), RanOnlyTwins()));
  EXPECT_THAT(
      with_length(3),
      HasOnlyError(
          {{"kind", "oob-write"}, {"kernel", "Fill<int>"}, {"buffer_size", 12}, {"count", 2}, {"line", kAbsent}}));
}

TEST(Spirv, AModuleVariableKeepsItsValueAndItsBounds) {
  const std::string source = R"(
    global int counts[2] = {10, 20};
    kernel void k(global int* out, int i) {
      out[0] = counts[i]++;  //> oob-read; message~global array counts  //> oob-write; offset=8
    })";
  expect_marked_findings(source, [&](Session& cl, int over) {
    cl_kernel kernel = il_kernel(cl, source, "-O1 -g -cl-std=CL2.0");
    cl_mem out = cl.ints(1);
    for (const int i : {1, 1 + over, 1}) cl.launch(with(kernel, out, i));
    require(cl.read(out, 1)[0] == 22 - over);
  });
}

TEST(Spirv, TheHostReachesTheModuleVariablesThatTheTwinUses) {
  for (const bool writes_first : {false, true}) {
    const Result result = run([&](Session& cl) {
      const std::string source = "global int count = 10; kernel void k(void) { count++; }";
      cl_program program = il_program(cl, il_of(cl, source, "-O1 -cl-std=CL2.0"));
      must(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
      int value = 20;
      const auto transfer = [&](const char* function) {
        must(call(cl, function, cl.queue, program, "count", CL_TRUE, sizeof value, size_t{0}, &value, 0, nullptr,
                  nullptr));
      };
      if (writes_first) transfer("clEnqueueWriteGlobalVariableINTEL");
      cl.launch(kernel_in(cl, program));
      transfer("clEnqueueReadGlobalVariableINTEL");
      require(value == (writes_first ? 21 : 11));
    });
    EXPECT_THAT(result, ::testing::AllOf(IsClean(), RanOnlyTwins(), ::testing::Not(HasNote())));
  }
}

TEST(Spirv, OnlyTheLambdaThatDpcppSharesMayBeWrittenByAllWorkItems) {
  const std::string source = R"(
    kernel void k(global int* out, int over) {
      local volatile int __SYCLKernel, own;
      const int me = get_local_id(0);
      __SYCLKernel = me;
      if (me <= over) own = me;  //> data-race; message~own
    })";
  expect_marked_findings(
      source, [&](Session& cl, int over) { cl.launch(with(il_kernel(cl, source), cl.ints(1), over), {2, 2}); },
      Device::any, Mode::deep);
}

TEST(Spirv, ModulesThatAreCompiledApartAndLinked) {
  const std::string library = R"(
    int get(global int* p, int i) {
      return p[i];  //> oob-read; kernel=k; arg_index=1; offset=32
    })";
  const std::string user =
      "int get(global int* p, int i); kernel void k(global int* a, global int* b, int i) { *a = get(b, i); }";
  expect_marked_findings(library, [&](Session& cl, int over) {
    const std::array parts{il_program(cl, il_of(cl, user)), il_program(cl, il_of(cl, library))};
    for (cl_program part : parts)
      must(clCompileProgram(part, 0, nullptr, nullptr, 0, nullptr, nullptr, nullptr, nullptr));
    cl_program linked = cl.own(make(clLinkProgram, cl.context, 0, nullptr, nullptr, 2, parts.data(), nullptr, nullptr),
                               clReleaseProgram);
    cl_mem out = cl.ints(1);
    cl.launch(with(kernel_in(cl, linked), out, counting(cl, 8), 7 + over));
    require(cl.read(out, 1)[0] == (over ? 0 : 8));
  });
}

TEST(Spirv, TheExtensionFormAndAWrongArgument) {
  const Result result = run([](Session& cl) {
    const std::string module = il_of(cl, "kernel void k(global int* out, long n) { out[n] = 1; }");
    auto* create = look_up<decltype(clCreateProgramWithILKHR)>(cl, "clCreateProgramWithILKHR");
    cl_kernel kernel =
        built_kernel(cl, cl.own(make(create, cl.context, module.data(), module.size()), clReleaseProgram));
    set_argument(kernel, 1, cl_int{4});
    cl.launch(with(kernel, cl.ints(4), cl_long{4}));
    cl.finish();
  });
  EXPECT_THAT(result, ::testing::AllOf(HasFinding({{"kind", "arg-size"}, {"arg_name", "n"}}),
                                       HasFinding({{"kind", "oob-write"}, {"arg_name", "out"}})));
}

TEST(Spirv, AProgramThatClsanCannotReadRunsAsItIs) {
  const Result result = run([](Session& cl) {
    const std::string module = il_of(cl, "int seven(void); kernel void k(global int* out) { *out = seven(); }");
    const char* source = "int seven(void) { return 7; }";
    const std::array parts{il_program(cl, module),
                           cl.own(make(clCreateProgramWithSource, cl.context, 1, &source, nullptr), clReleaseProgram)};
    for (cl_program part : parts)
      must(clCompileProgram(part, 0, nullptr, nullptr, 0, nullptr, nullptr, nullptr, nullptr));
    cl_program linked = cl.own(make(clLinkProgram, cl.context, 0, nullptr, nullptr, 2, parts.data(), nullptr, nullptr),
                               clReleaseProgram);
    cl_mem out = cl.ints(1);
    cl.launch(with(kernel_in(cl, linked), out));
    require(cl.read(out, 1)[0] == 7);
  });
  EXPECT_THAT(result,
              ::testing::AllOf(IsClean(), HasNote({{"gap", "no-twin"}}), HasSummary({{"launches_instrumented", 0}})));
}

}  // namespace
}  // namespace clsan::testing
