// What survives a capture. Most kernels here write out of bounds at a place that they work out from their inputs, so a
// replay has the same offset only if it has the same inputs.

#include <array>
#include <numeric>

#include "harness/captures.h"
#include "harness/extensions.h"
#include "harness/harness.h"
#include "support/spirv.h"

namespace clsan::testing {
namespace {

namespace fs = std::filesystem;

ResultMatcher WritesAt(long index) {
  return HasOnlyError({{"kind", "oob-write"}, {"arg_name", "out"}, {"offset", index * 4}});
}

/// The first launch of `k` writes there in the program, in a replay and in the C program.
void expect_same_write(long index, const Program& program, Device device = Device::any) {
  const Captures captures;
  EXPECT_THAT(run({.device = device, .options = {captures.option(), "leaks=0"}}, program), WritesAt(index));
  EXPECT_THAT(captures.replay("k-launch1"), WritesAt(index));
  EXPECT_THAT(captures.run_as_c("k-launch1"), WritesAt(index));
}

cl_mem ints_from(Session& cl, int first, size_t count, cl_mem_flags flags = 0) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), first);
  return cl.buffer(count * sizeof(int), flags | CL_MEM_COPY_HOST_PTR, values.data());
}

cl_kernel kernel_of(Session& cl, cl_program program) {
  return cl.own(make(clCreateKernel, program, "k"), clReleaseKernel);
}

TEST(Replay, ValuesLocalMemoryNullPointersAndSizes) {
  expect_same_write(1000 + 7 + 20 + 300 + 5 + 2, [](Session& cl) {
    cl_kernel kernel = cl.kernel("k", R"(
      typedef struct { char tag; double weight; } Pair;
      kernel void k(global int* out, Pair pair, short3 lanes, local int* tile, global int* none) {
        if (get_global_id(0) != 5 || get_global_id(1) != 0 || none) return;
        tile[15] = pair.tag + pair.weight + lanes.z;
        out[1000 + tile[15] + get_global_offset(0) + get_local_size(1)] = 0;
      })");
    struct {
      char tag;
      double weight;
    } const pair{7, 20};
    with(kernel, cl.ints(1), pair, cl_short3{{100, 200, 300}}, Local{64}, cl_mem{});
    const std::array<size_t, 2> offset{5, 0};
    const std::array<size_t, 2> global{4, 6};
    const std::array<size_t, 2> local{1, 2};
    must(clEnqueueNDRangeKernel(cl.queue, kernel, 2, offset.data(), global.data(), local.data(), 0, nullptr, nullptr));
    cl.finish();
  });
}

TEST(Replay, AliasesAndSubBuffersStillShareTheirBytes) {
  expect_same_write(5000 + 70 + 101, [](Session& cl) {
    cl_kernel kernel = cl.kernel("k", R"(
      kernel void k(global int* out, global int* wide, global int* narrow, global int* again, int gap) {
        wide[gap] = 5000;
        again[1] = 70;
        out[narrow[0] + wide[1] + narrow[1] - 2 * gap] = 0;
      })");
    const size_t step = cl.base_alignment();
    cl_mem whole = ints_from(cl, 100, step);
    cl_mem wide = cl.sub_buffer(whole, step, 2 * step);
    cl.launch(with(kernel, cl.ints(1), wide, cl.sub_buffer(whole, 2 * step, 8), wide, static_cast<int>(step / 4)));
    cl.finish();
  });
}

TEST(Replay, HostMemoryAndBuffersThatTheHostMayNotRead) {
  expect_same_write(1003 + 42, [](Session& cl) {
    alignas(128) static std::array<int, 4> host{0, 42};
    cl_kernel kernel =
        cl.kernel("k", "kernel void k(global int* out, constant int* a, global int* b) { out[a[3] + b[1]] = 0; }");
    cl.launch(with(kernel, cl.ints(1), ints_from(cl, 1000, 4, CL_MEM_HOST_NO_ACCESS | CL_MEM_READ_ONLY),
                   cl.buffer(sizeof host, CL_MEM_USE_HOST_PTR, host.data())));
    cl.finish();
  });
}

TEST(Replay, LargeDataIsReadFromTheFolder) {
  expect_same_write(200'000, [](Session& cl) {
    cl_kernel kernel = cl.kernel("k", "kernel void k(global int* out, global int* in) { out[in[199999]] = 0; }");
    cl.launch(with(kernel, cl.ints(1), ints_from(cl, 1, 200'000)));
    cl.finish();
  });
}

TEST(Replay, ImagesAndSamplers) {
  // The sampler clamps (9, 1) to the last pixel of the second row.
  expect_same_write(107 + 2002, [](Session& cl) {
    cl.need(CL_DEVICE_IMAGE_SUPPORT, CL_TRUE);
    cl_kernel kernel = cl.kernel("k", R"(
      kernel void k(global int* out, read_only image2d_t plane, sampler_t sampler, read_only image1d_buffer_t row) {
        out[read_imagei(plane, sampler, (int2)(9, 1)).y + read_imagei(row, 0).z + 2] = 0;
      })");
    std::array<int, 32> pixels{};
    pixels[2 * 4 * 4 - 3] = 105;
    const cl_image_format format{CL_RGBA, CL_SIGNED_INT32};
    const cl_image_desc plane{CL_MEM_OBJECT_IMAGE2D, 4, 2};
    cl_image_desc row{CL_MEM_OBJECT_IMAGE1D_BUFFER, 2};
    row.buffer = ints_from(cl, 2000, 8);
    cl.launch(with(kernel, cl.ints(1),
                   make(clCreateImage, cl.context, CL_MEM_COPY_HOST_PTR, &format, &plane, pixels.data()),
                   make(clCreateSampler, cl.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST),
                   make(clCreateImage, cl.context, 0, &format, &row, nullptr)));
    cl.finish();
  });
}

constexpr const char* kListWalker = R"(
  typedef struct Node { global struct Node* next; long value; } Node;
  kernel void k(global int* out, global Node* list) {
    long sum = 0;
    for (global Node* node = list; node; node = node->next) sum += node->value;
    out[sum] = 0;
  })";

struct Node {
  void* next;
  long value;
};

/// Three allocations of two nodes, whose second nodes make the list.
template <typename Allocate, typename Upload>
Node* make_list(Allocate allocate, Upload upload) {
  Node* head = nullptr;
  for (const long value : {1, 20, 300}) {
    const std::array<Node, 2> nodes{{{}, {head, value}}};
    head = static_cast<Node*>(allocate(sizeof nodes));
    upload(head++, nodes.data(), sizeof nodes);
  }
  return head;
}

Node* list_in_svm(Session& cl) {
  return make_list([&](size_t size) { return cl.svm(size); },
                   [&](void* to, const void* from, size_t size) {
                     must(clEnqueueSVMMemcpy(cl.queue, CL_TRUE, to, from, size, 0, nullptr, nullptr));
                   });
}

TEST(Replay, PointersInsideSvmAreRelocated) {
  expect_same_write(321, [](Session& cl) {
    cl.launch(with(cl.kernel("k", kListWalker), cl.ints(1), Svm{list_in_svm(cl)}));
    cl.finish();
  });
}

TEST(Replay, PointersInsideSvmAreFollowedBehindAUserEvent) {
  expect_same_write(321, [](Session& cl) {
    cl_kernel kernel = with(cl.kernel("k", kListWalker), cl.ints(1), Svm{list_in_svm(cl)});
    cl_event gate = cl.user_event();
    cl.launch(kernel, {.after = gate});
    must(clSetUserEventStatus(gate, CL_COMPLETE));
    cl.finish();
  });
}

TEST(Replay, UsmFromAGpuReplaysAsSvm) {
  const auto program = [](Session& cl) {
    Node* list =
        make_list([&](size_t size) -> void* { return usm_ints(cl, UsmKind::device, size / sizeof(int)); },
                  [&](void* to, const void* from, size_t size) {
                    must(call(cl, "clEnqueueMemcpyINTEL", cl.queue, CL_TRUE, to, from, size, 0, nullptr, nullptr));
                  });
    cl.launch(with(cl.kernel("k", kListWalker), cl.ints(1), UsmPointer{cl, list}));
    cl.finish();
  };
  expect_same_write(321, program, Device::generic_mock);
}

TEST(Replay, AStoredPointerToFreedSvmIsStillStale) {
  const Captures captures;
  const ResultMatcher is_stale = HasFinding({{"kind", "use-after-release"}, {"line", 5}});
  const Result result = run({.options = {captures.option()}}, [](Session& cl) {
    const Node head{clSVMAlloc(cl.context, CL_MEM_READ_WRITE, sizeof(Node), 0), 0};
    void* list = cl.svm(sizeof head);
    must(clEnqueueSVMMemcpy(cl.queue, CL_TRUE, list, &head, sizeof head, 0, nullptr, nullptr));
    clSVMFree(cl.context, head.next);
    cl.launch(with(cl.kernel("k", kListWalker), cl.ints(1), Svm{list}));
    cl.finish();
  });
  EXPECT_THAT(result, is_stale);
  EXPECT_THAT(captures.replay("k-launch1"), is_stale);
}

TEST(Replay, IncludedFilesComeAlongHoweverTheyWereNamed) {
  // The program's folder is gone by the time of the replay.
  expect_same_write(4321, [](Session& cl) {
    fs::create_directories("kernels/empty");
    write_file("here.h", "#define HERE 1\n");
    write_file("kernels/listed.h", "#include \"../beside.h\"\n#define LISTED 20\n");
    write_file("beside.h", "#define BESIDE 300\n");
    write_file("absolute.h", "#define ABSOLUTE 4000\n");
    const std::string source =
        "#include \"here.h\"\n#include <listed.h>\n#include \"" + fs::absolute("absolute.h").string() +
        "\"\nkernel void k(global int* out) { out[HERE + LISTED + BESIDE + ABSOLUTE + ZERO] = 0; }";
    const std::string options = "-I. -Ikernels/empty -D ZERO=0 -I " + fs::absolute("kernels").string();
    cl.launch(with(kernel_of(cl, cl.program(source.c_str(), options.c_str())), cl.ints(1)));
    cl.finish();
  });
}

TEST(Replay, IncludedFilesOfAProgramWhoseFolderHasSpacesAndQuotes) {
  expect_same_write(77, [](Session& cl) {
    fs::create_directories("Ada's project/kernels/more headers");
    fs::current_path("Ada's project");
    write_file("kernels/outer.h", "#include \"more headers/inner.h\"\n");
    write_file("kernels/more headers/inner.h", "#define PLACE 77\n");
    const char* source = "#include <outer.h>\nkernel void k(global int* out) { out[PLACE] = 0; }";
    cl.launch(with(kernel_of(cl, cl.program(source, "-I kernels")), cl.ints(1)));
    cl.finish();
  });
}

TEST(Replay, CompiledAndLinkedPrograms) {
  expect_same_write(1234, [](Session& cl) {
    const auto create = [&](const char* text) {
      return make(clCreateProgramWithSource, cl.context, 1, &text, nullptr);
    };
    cl_program header = create("int place(void);\n#define MORE 4\n");
    const char* name = "lib/place.h";
    const std::array parts{
        create("#include \"lib/place.h\"\nkernel void k(global int* out) { out[place() + MORE] = 0; }"),
        create("int place(void) { return PLACE; }")};
    must(clCompileProgram(parts[0], 0, nullptr, "", 1, &header, &name, nullptr, nullptr));
    must(clCompileProgram(parts[1], 0, nullptr, "-DPLACE=1230", 0, nullptr, nullptr, nullptr, nullptr));
    cl.launch(with(kernel_of(cl, make(clLinkProgram, cl.context, 0, nullptr, "", 2, parts.data(), nullptr, nullptr)),
                   cl.ints(1)));
    cl.finish();
  });
}

TEST(Replay, SpirvWithItsSpecialisationConstants) {
  expect_same_write(777, [](Session& cl) {
    std::array<char, 1024> versions{};
    clGetDeviceInfo(cl.device, CL_DEVICE_IL_VERSION, versions.size(), versions.data(), nullptr);
    if (!std::string_view{versions.data()}.starts_with("SPIR-V")) std::exit(kUnsupported);
    const std::string module = assemble_spirv(R"(
      OpCapability Addresses
      OpCapability Kernel
      OpMemoryModel Physical64 OpenCL
      OpEntryPoint Kernel %k "k"
      OpName %out "out"
      OpDecorate %place SpecId 3
      %void = OpTypeVoid
      %int = OpTypeInt 32 0
      %pointer = OpTypePointer CrossWorkgroup %int
      %function = OpTypeFunction %void %pointer
      %place = OpSpecConstant %int 0
      %k = OpFunction %void None %function
      %out = OpFunctionParameter %pointer
      %entry = OpLabel
      %cell = OpPtrAccessChain %pointer %out %place
      OpStore %cell %place
      OpReturn
      OpFunctionEnd)");
    cl_program program = make(clCreateProgramWithIL, cl.context, module.data(), module.size());
    const int place = 777;
    must(clSetProgramSpecializationConstant(program, 3, sizeof place, &place));
    must(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
    cl.launch(with(kernel_of(cl, program), cl.ints(1)));
    cl.finish();
  });
}

TEST(Replay, TextInTheSourceStaysTextInTheCProgram) {
  expect_same_write(99, [](Session& cl) {
    cl.launch(with(cl.kernel("k",
                             "/* \"); abort(); \\n ?\?/ %s {} \xC3\xA9\x01"
                             "7 */\r\nkernel void k(global int* out) { out[99] = 0; }"),
                   cl.ints(1)));
    cl.finish();
  });
}

TEST(Replay, ABuffersFlagsSurvive) {
  const Captures captures;
  const Result result = run({.options = {captures.option()}}, [](Session& cl) {
    cl.launch(with(cl.kernel("fill"), cl.buffer(4, CL_MEM_READ_ONLY), 1));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "readonly-write"}}));
  EXPECT_THAT(captures.replay("fill-launch1"), HasOnlyError({{"kind", "readonly-write"}}));
}

class ReplayFromEachMode : public ::testing::TestWithParam<Mode> {};

TEST_P(ReplayFromEachMode, DeepModeKnowsWhichBytesWereUnwritten) {
  const Captures captures;
  run({.mode = GetParam(), .options = {captures.option(), "capture-launches=increment"}}, [](Session& cl) {
    cl_mem values = cl.buffer(16 * sizeof(int));
    const std::array<int, 11> zeros{};
    must(clEnqueueWriteBuffer(cl.queue, values, CL_TRUE, 0, sizeof zeros, zeros.data(), 0, nullptr, nullptr));
    cl.launch(with(cl.kernel("increment"), values), {.global = 16});
    cl.finish();
  });
  // A capture from deep mode needs no flag.
  const auto flags = GetParam() == Mode::deep ? std::vector<std::string>{} : std::vector<std::string>{"--mode=deep"};
  EXPECT_THAT(captures.replay("increment-launch1", flags),
              HasFinding({{"kind", "uninit-read"}, {"offset", 44}, {"count", 5}}));
}

INSTANTIATE_TEST_SUITE_P(, ReplayFromEachMode, ::testing::Values(Mode::fast, Mode::deep), mode_name);

TEST(Replay, AnEditedSourceLosesItsFinding) {
  const Captures captures;
  run({.options = {captures.option()}}, [](Session& cl) {
    cl.launch(with(cl.kernel("fill"), cl.ints(4), 1), {.global = 5});
    cl.finish();
  });
  const fs::path source = captures.path() / "fill-launch1/source.cl";
  write_file(source, "kernel void fill(global int* out, int value) { out[get_global_id(0) % 4] = value; }");
  EXPECT_THAT(captures.replay("fill-launch1"), IsClean());
  write_file(source, "kernel void fill(global int* out, int value) { out[0] = mistyped; }");
  EXPECT_THAT(captures.replay("fill-launch1"), AllOf(ExitsWith(2), Logs({"CL_BUILD_PROGRAM_FAILURE", "mistyped"})));
}

}  // namespace
}  // namespace clsan::testing
