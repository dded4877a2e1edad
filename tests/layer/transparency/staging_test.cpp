// NVIDIA's driver can hang in a read that does not block, unless its memory is pinned. The mock aborts in any such
// read.

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

using ::testing::Contains;
using ::testing::Not;

Result run_pinned(const Program& program, const std::string& option = "uninit-readback=1") {
  return run({.device = Device::nvidia_mock,
              .mode = Mode::deep,
              .options = {option},
              .environment = {{"MOCK_NEEDS_PINNED_READS", "1"}}},
             program);
}

TEST(Staging, MockRefusesOtherMemory) {
  const Result result = run_pinned([](Session& cl) {
    int value = 0;
    clEnqueueReadBuffer(cl.queue, cl.ints(1), CL_FALSE, 0, sizeof value, &value, 0, nullptr, nullptr);
    show("returned", 1);
    cl.finish();
  });
  EXPECT_THAT(result, Not(Prints("returned=1\n")));
}

// Their logs take more than one block.
TEST(Staging, ServesManyPrecedentsAtOnce) {
  const Result result = run_pinned([](Session& cl) {
    cl_kernel kernel = with(cl.kernel("fill"), cl.buffer(4096), 1);
    for (int round = 0; round < 4; ++round) {
      for (size_t size = 1; size <= 24; ++size) cl.launch(kernel, {.global = size});
      if (round > 0) cl.finish();
    }
  });
  EXPECT_THAT(result, AllOf(IsClean(), Not(HasSummary({{"launches_trusted", kAbsent}}))));
}

TEST(Staging, ServesABitmapThatIsLargerThanABlock) {
  constexpr size_t kInts = size_t{3} << 20;
  const Result result = run_pinned([](Session& cl) {
    cl_mem buffer = cl.buffer(kInts * sizeof(int));
    cl.launch(with(cl.kernel("fill"), buffer, 1), {.global = 5});
    cl.read(buffer, kInts);
  });
  EXPECT_THAT(result, HasOnlyWarning({{"kind", "uninit-read"}, {"offset", 20}}));
}

TEST(Staging, ServesAReadInACallback) {
  const Result result = run_pinned([](Session& cl) {
    static std::function<void()> read;
    static std::atomic<bool> is_enqueued{false};
    cl_mem buffer = cl.buffer(16);
    // The mock takes the program's read only into pinned memory too.
    using CreateBufferNV = cl_mem (*)(cl_context, cl_mem_flags, cl_bitfield, size_t, void*, cl_int*);
    const auto create =
        reinterpret_cast<CreateBufferNV>(clGetExtensionFunctionAddressForPlatform(cl.platform, "clCreateBufferNV"));
    cl_mem host = cl.own(make(create, cl.context, CL_MEM_READ_WRITE, 1, 16, nullptr), clReleaseMemObject);
    char* to = cl.map(host, 0, 16);
    read = [&] { must(clEnqueueReadBuffer(cl.queue, buffer, CL_FALSE, 0, 16, to, 0, nullptr, nullptr)); };
    const auto callback = [](cl_event, cl_int, void*) {
      read();
      is_enqueued = true;
    };
    cl_event event = cl.user_event();
    must(clSetEventCallback(event, CL_COMPLETE, callback, nullptr));
    must(clSetUserEventStatus(event, CL_COMPLETE));
    while (!is_enqueued) std::this_thread::yield();
    cl.finish();
    cl.unmap(host, to);
  });
  EXPECT_THAT(result, HasOnlyWarning({{"kind", "uninit-read"}}));
}

TEST(Staging, ServesAMapOfAPart) {
  const Result result = run_pinned([](Session& cl) {
    cl_mem buffer = cl.ints(64);
    cl.launch(with(cl.kernel("fill"), buffer, 7), {.global = 64});
    auto* part = static_cast<int*>(
        make(clEnqueueMapBuffer, cl.queue, buffer, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE, 16, 16, 0, nullptr, nullptr));
    cl.finish();
    part[1] += 2;
    cl.unmap(buffer, part);
    show("value", cl.read(buffer, 64)[5]);
  });
  EXPECT_THAT(result, AllOf(IsClean(), Prints("value=9\n")));
}

TEST(Staging, ServesALookAtALaunchThatOutlastsTheProgram) {
  const Result result = run_pinned([](Session& cl) {
    const char* source = R"(kernel void k(global int* out, int at, volatile global int* stays) {
      out[at] = 1;
      while (*stays != 0) {}
    })";
    cl_kernel kernel = cl.kernel("k", source);
    for (int faults : {0, 1}) {
      cl.finish();
      cl.launch(with(kernel, cl.ints(1), faults, cl.buffer(sizeof faults, CL_MEM_COPY_HOST_PTR, &faults)));
    }
    std::exit(0);
  });
  EXPECT_THAT(result, AllOf(ExitsWith(66), HasFinding({{"kind", "oob-write"}})));
}

/// The contents of the files that a program with one overflow leaves in its capture.
std::vector<std::string> captured_by(const Program& program) {
  const TempFolder captures;
  EXPECT_THAT(run_pinned(program, "capture=" + captures.path().string()), HasOnlyError({{"kind", "oob-write"}}));
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator{captures.path()}) {
    if (entry.is_regular_file()) files.push_back(read_file(entry));
  }
  return files;
}

TEST(Staging, ServesACapture) {
  const auto files = captured_by([](Session& cl) {
    std::string text = "what the kernel is given";
    cl_mem buffer = cl.buffer(text.size(), CL_MEM_COPY_HOST_PTR, text.data());
    cl.launch(with(cl.kernel("fill"), buffer, 0), {.global = 7});
    cl.finish();
  });
  EXPECT_THAT(files, Contains("what the kernel is given"));
}

TEST(Staging, ServesACaptureOfAnImage) {
  const auto files = captured_by([](Session& cl) {
    const char* source = "kernel void k(global int* out, read_only image2d_t in) { out[get_image_width(in)] = 0; }";
    std::string pixels = "four tiny pixels";
    const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
    const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, 2, 2};
    cl_mem image = make(clCreateImage, cl.context, CL_MEM_COPY_HOST_PTR, &format, &shape, pixels.data());
    cl.launch(with(cl.kernel("k", source), cl.ints(2), cl.own(image, clReleaseMemObject)));
    cl.finish();
  });
  EXPECT_THAT(files, Contains("four tiny pixels"));
}

}  // namespace
}  // namespace clsan::testing
