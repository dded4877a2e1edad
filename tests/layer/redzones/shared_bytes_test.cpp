// Buffers over SVM and images over buffers, which are two names for the same bytes.

#include <numeric>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

constexpr size_t kCount = 256;
constexpr size_t kBytes = kCount * sizeof(int);

using BufferOverSvm = OnEachDevice;
INSTANTIATE_TEST_SUITE_P(, BufferOverSvm, each_device(), device_name);

struct TwoViews {
  explicit TwoViews(Session& cl) : svm{cl.svm(kBytes)}, buffer(cl.buffer(kBytes, CL_MEM_USE_HOST_PTR, svm.pointer)) {}

  Svm svm;
  cl_mem buffer;
};

TEST_P(BufferOverSvm, SaysThatItUsesSvmAndSharesItsBytes) {
  for (const Mode mode : {Mode::fast, Mode::precise, Mode::deep}) {
    const Program program = [](Session& cl) {
      const TwoViews views{cl};
      require(ask<cl_bool>(clGetMemObjectInfo, views.buffer, CL_MEM_USES_SVM_POINTER) == CL_TRUE);
      cl.launch(with(cl.kernel("fill"), views.buffer, 5), {.global = kCount});
      cl.launch(with(cl.kernel("increment"), views.svm), {.global = kCount});
      require(cl.read(views.buffer, kCount) == std::vector(kCount, 6));
    };
    EXPECT_THAT(run({.mode = mode}, program), IsClean());
  }
}

TEST_P(BufferOverSvm, UploadInitialisesJustItsBytesForBothViews) {
  const auto upload_and_read = [](size_t uploaded, bool reads_svm) {
    return run({.mode = Mode::deep}, [=](Session& cl) {
      const TwoViews views{cl};
      const std::vector<int> ones(kCount, 1);
      const size_t size = uploaded * sizeof(int);
      must(reads_svm
               ? clEnqueueWriteBuffer(cl.queue, views.buffer, CL_TRUE, 0, size, ones.data(), 0, nullptr, nullptr)
               : clEnqueueSVMMemcpy(cl.queue, CL_TRUE, views.svm.pointer, ones.data(), size, 0, nullptr, nullptr));
      cl_kernel increment = cl.kernel("increment");
      cl.launch(reads_svm ? with(increment, views.svm) : with(increment, views.buffer), {.global = kCount});
      cl.finish();
    });
  };
  for (const bool reads_svm : {true, false}) {
    EXPECT_THAT(upload_and_read(kCount, reads_svm), IsClean());
    EXPECT_THAT(upload_and_read(kCount - 1, reads_svm), HasFinding({{"kind", "uninit-read"}, {"offset", 1020}}));
  }
}

TEST_P(BufferOverSvm, SubBufferCountsFromItsPlaceInTheAllocation) {
  const auto fill_and_read = [](size_t count) {
    return run({.mode = Mode::deep}, [=](Session& cl) {
      const size_t half = cl.base_alignment();
      auto* svm = static_cast<char*>(cl.svm(2 * half));
      cl_mem upper = cl.sub_buffer(cl.buffer(2 * half, CL_MEM_USE_HOST_PTR, svm), half, half);
      cl.launch(with(cl.kernel("fill"), upper, 1), {.global = 4});
      cl.launch(with(cl.kernel("increment"), Svm{svm + half}), {.global = count});
      cl.finish();
    });
  };
  EXPECT_THAT(fill_and_read(4), IsClean());
  EXPECT_THAT(fill_and_read(5), HasFinding({{"kind", "uninit-read"}}));
}

TEST_P(BufferOverSvm, BothViewsNeedAnOrder) {
  const auto fill_and_read = [](bool waits) {
    return run({.mode = Mode::precise}, [=](Session& cl) {
      const TwoViews views{cl};
      cl.launch(with(cl.kernel("fill"), views.svm, 1), {.global = kCount});
      if (waits) cl.finish();
      int first = 0;
      must(clEnqueueReadBuffer(cl.new_queue(), views.buffer, CL_TRUE, 0, sizeof first, &first, 0, nullptr, nullptr));
      cl.finish();
    });
  };
  EXPECT_THAT(fill_and_read(false), HasOnlyError({{"kind", "missing-dependency"}, {"kernel", "fill"}}));
  EXPECT_THAT(fill_and_read(true), IsClean());
}

TEST(BufferOverSvmRace, IsFoundBetweenTheTwoViews) {
  const auto copy_from = [](size_t first) {
    return run({.mode = Mode::deep}, [=](Session& cl) {
      const TwoViews views{cl};
      cl.launch(with(cl.kernel("fill"), views.buffer, 1), {.global = kCount});
      cl.launch(with(cl.kernel("copy"), Svm{static_cast<int*>(views.svm.pointer) + first}, views.buffer),
                {.global = 8});
      cl.finish();
    });
  };
  EXPECT_THAT(copy_from(1), HasFinding({{"kind", "data-race"}}));
  EXPECT_THAT(copy_from(8), IsClean());
}

TEST_P(BufferOverSvm, HasTheAllocationsRedZonesEvenWithoutAStandIn) {
  const auto poke = [](cl_long index) {
    return run({.mode = Mode::fast, .options = {"stand-ins=0"}}, [=](Session& cl) {
      const TwoViews views{cl};
      cl.launch(with(cl.kernel("poke"), views.buffer, index));
      cl.launch(with(cl.kernel("fill"), views.svm, 1), {.global = kCount});
      cl.finish();
    });
  };
  EXPECT_THAT(poke(kCount), HasOnlyError({{"kind", "oob-write"}, {"kernel", "poke"}, {"offset", 1024}}));
  EXPECT_THAT(poke(kCount - 1), IsClean());
}

TEST_P(BufferOverSvm, MayNotBeLargerThanTheAllocation) {
  const Program program = [](Session& cl) {
    cl_int status = CL_SUCCESS;
    require(!clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR, kBytes + 1, cl.svm(kBytes), &status));
    require(status == CL_INVALID_BUFFER_SIZE);
  };
  EXPECT_THAT(run(program), HasOnlyError({{"kind", "transfer-bounds"}}));
}

TEST(SvmMap, KeepsItsLackOfAnEventAndStillFindsAnOverflow) {
  const auto store_at = [](size_t index, cl_command_queue_properties properties) {
    const Conditions conditions{
        .device = Device::generic_mock, .mode = Mode::deep, .environment = {{"MOCK_PAIRS_SVM_MAPS", "1"}}};
    return run(conditions, [=](Session& cl) {
      cl_command_queue queue = cl.new_queue(properties);
      auto* svm = static_cast<char*>(cl.svm(kBytes));
      for (const size_t size : {kBytes / 2, kBytes}) {
        must(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, svm, size, 0, nullptr, nullptr));
        if (size == kBytes) svm[index] = 0;
        must(clEnqueueSVMUnmap(queue, svm, 0, nullptr, nullptr));
        must(clFinish(queue));
      }
    });
  };
  for (const cl_command_queue_properties properties : {0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}) {
    EXPECT_THAT(store_at(kBytes - 1, properties), IsClean());
    EXPECT_THAT(store_at(kBytes, properties), HasOnlyError({{"kind", "map-overflow"}}));
  }
}

TEST(ImageOverSubBuffer, ShowsTheSubBuffersOwnBytes) {
  constexpr const char* kSource = R"(
kernel void fetch(read_only image1d_buffer_t in, global int* out) { out[0] = read_imagei(in, 1).x; })";
  const Program program = [&](Session& cl) {
    cl.need(CL_DEVICE_IMAGE_SUPPORT, CL_TRUE);
    const size_t slice = cl.base_alignment();
    std::vector<int> values(2 * slice / sizeof(int));
    std::iota(values.begin(), values.end(), 100);
    cl_mem pool = cl.buffer(2 * slice, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, values.data());
    cl_kernel fetch = cl.kernel("fetch", kSource);
    for (const size_t origin : {size_t{0}, slice}) {
      const cl_image_format format{CL_R, CL_SIGNED_INT32};
      cl_image_desc description{};
      description.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER;
      description.image_width = slice / sizeof(int);
      description.buffer = cl.sub_buffer(pool, origin, slice);
      cl_mem image = cl.image(format, description, CL_MEM_READ_ONLY);
      require(ask<cl_mem>(clGetImageInfo, image, CL_IMAGE_BUFFER) == description.buffer);
      cl_mem out = cl.ints(1);
      cl.launch(with(fetch, image, out));
      require(cl.read(out, 1)[0] == values[origin / sizeof(int) + 1]);
    }
  };
  for (const Mode mode : {Mode::fast, Mode::precise}) EXPECT_THAT(run({.mode = mode}, program), IsClean());
}

}  // namespace
}  // namespace clsan::testing
