#include "harness/harness.h"

namespace clsan::testing {
namespace {

std::string status_line(cl_int status) { return "status=" + std::to_string(status) + "\n"; }

TEST(ArgumentSize, DoubleForAFloatNamesTheArgumentAndBothSizes) {
  const Result result = run([](Session& cl) { show("status", set_argument(cl.kernel("scatter"), 3, 0.5)); });
  EXPECT_THAT(result, HasOnlyError({{"kind", "arg-size"},
                                    {"kernel", "scatter"},
                                    {"arg_index", 3},
                                    {"arg_name", "weight"},
                                    {"message", Mentions({"8", "4", "float"})}}));
  EXPECT_THAT(result, Prints(status_line(CL_INVALID_ARG_SIZE)));
}

TEST(ArgumentSize, IntForALongIsTooSmall) {
  EXPECT_THAT(run([](Session& cl) { set_argument(cl.kernel("poke"), 1, 5); }),
              HasOnlyError({{"kind", "arg-size"}, {"arg_name", "index"}}));
}

TEST(ArgumentSize, BuffersOwnSizeIsNotTheSizeOfItsHandle) {
  const Result result = run([](Session& cl) {
    const cl_mem handles[50] = {cl.ints(100)};
    clSetKernelArg(cl.kernel("fill"), 0, 400, handles);
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "arg-size"}, {"arg_name", "out"}}));
}

TEST(ArgumentSize, LocalMemoryOfNoBytesIsReported) {
  EXPECT_THAT(run([](Session& cl) { set_argument(cl.kernel("reverse_groups"), 1, Local{0}); }),
              HasOnlyError({{"kind", "arg-size"}, {"arg_name", "scratch"}}));
}

TEST(ArgumentSize, ThreeComponentVectorTakesTheRoomOfFour) {
  const auto passing = [](size_t size) {
    return [=](Session& cl) {
      const cl_float3 value{};
      clSetKernelArg(cl.kernel("shift", "kernel void shift(float3 by) {}"), 0, size, &value);
    };
  };
  EXPECT_THAT(run(passing(12)), HasOnlyError({{"kind", "arg-size"}, {"arg_name", "by"}}));
  EXPECT_THAT(run(passing(16)), IsClean());
}

TEST(ArgumentSize, RightSizesOfScalarsTypedefsAndStructsAreClean) {
  const Result result = run([](Session& cl) {
    struct Pair {
      cl_int first, second;
    };
    cl_kernel kernel = cl.kernel("mixed", R"(
      typedef struct { int first, second; } Pair;
      typedef short real;
      kernel void mixed(char c, unsigned short s, ulong l, int2 v, Pair p, real r) {})");
    cl.launch(with(kernel, cl_char{}, cl_ushort{}, cl_ulong{}, cl_int2{}, Pair{}, cl_short{}));
    cl.finish();
  });
  EXPECT_THAT(result, IsClean());
}

TEST(ArgumentSize, IsCheckedWhereTheDriverGivesMetadataOnlyOnRequest) {
  EXPECT_THAT(run({.device = Device::nvidia_mock}, [](Session& cl) { set_argument(cl.kernel("scatter"), 3, 0.5); }),
              HasOnlyError({{"kind", "arg-size"}, {"arg_name", "weight"}}));
}

TEST(ArgumentKind, BufferForLocalMemory) {
  const auto passing = [](auto scratch) {
    return [=](Session& cl) {
      cl_kernel kernel = with(cl.kernel("reverse_groups"), cl.ints(64));
      if (set_argument(kernel, 1, scratch(cl)) == CL_SUCCESS) cl.launch(kernel, {.global = 64, .local = 64});
      cl.finish();
    };
  };
  EXPECT_THAT(run(passing([](Session& cl) { return cl.ints(64); })),
              HasOnlyError({{"kind", "arg-kind"}, {"arg_name", "scratch"}}));
  EXPECT_THAT(run(passing([](Session&) { return Local{256}; })), IsClean());
}

TEST(ArgumentKind, NumberForABufferIsRefusedWithoutACrash) {
  const Result result = run([](Session& cl) { show("status", set_argument(cl.kernel("fill"), 0, cl_ulong{1000})); });
  EXPECT_THAT(result, HasOnlyError({{"kind", "arg-kind"}, {"kernel", "fill"}, {"arg_name", "out"}}));
  EXPECT_THAT(result, Prints(status_line(CL_INVALID_MEM_OBJECT)));
}

TEST(ArgumentKind, LocalMemoryForANumber) {
  EXPECT_THAT(run([](Session& cl) { set_argument(cl.kernel("fill"), 1, Local{4}); }),
              HasOnlyError({{"kind", "arg-kind"}, {"arg_name", "value"}}));
}

TEST(ArgumentKind, ImageWhoseFlagsForbidItsParameter) {
  const auto copying = [](cl_mem_flags from, cl_mem_flags to) {
    return run({.device = Device::pocl}, [=](Session& cl) {
      const auto image = [&](cl_mem_flags flags) {
        const cl_image_format format{CL_RGBA, CL_FLOAT};
        const cl_image_desc shape{.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 1, .image_height = 1};
        return cl.image(format, shape, flags);
      };
      const char* source = R"(kernel void copy(image2d_t from, write_only image2d_t to) {
        write_imagef(to, (int2)0, read_imagef(from, (int2)0));
      })";
      cl.launch(with(cl.kernel("copy", source), image(from), image(to)));
      cl.finish();
    });
  };
  EXPECT_THAT(copying(CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY), IsClean());
  EXPECT_THAT(copying(CL_MEM_WRITE_ONLY, CL_MEM_READ_ONLY),
              AllOf(HasFinding({{"kind", "readonly-write"}, {"arg_name", "to"}}),
                    HasFinding({{"kind", "writeonly-read"}, {"arg_name", "from"}})));
}

TEST(ArgumentKind, BufferForAnImage) {
  const Result result = run([](Session& cl) {
    cl.need(CL_DEVICE_IMAGE_SUPPORT, CL_TRUE);
    set_argument(cl.kernel("look", "kernel void look(read_only image2d_t picture) {}"), 0, cl.ints(4));
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "arg-kind"}, {"arg_name", "picture"}}));
}

TEST(ArgumentKind, SvmPointerForANumber) {
  EXPECT_THAT(run([](Session& cl) { set_argument(cl.kernel("poke"), 1, Svm{cl.svm(64)}); }),
              HasOnlyError({{"kind", "arg-kind"}, {"arg_name", "index"}}));
}

TEST(ArgumentKind, SvmPointerForLocalMemory) {
  EXPECT_THAT(run([](Session& cl) { set_argument(cl.kernel("reverse_groups"), 1, Svm{cl.svm(64)}); }),
              HasOnlyError({{"kind", "arg-kind"}, {"arg_name", "scratch"}}));
}

TEST(ArgumentKind, BufferHandleForANumberIsAWarning) {
  const Result result = run([](Session& cl) {
    cl.launch(with(cl.kernel("store_number"), cl.ints(2), cl.ints(4)));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyWarning({{"kind", "arg-kind"}, {"kernel", "store_number"}, {"arg_name", "number"}}));
}

TEST(ArgumentKind, HandleOfTheLaunchesOwnBufferMayBeANumber) {
  const Result result = run([](Session& cl) {
    cl_mem buffer = cl.ints(2);
    cl.launch(with(cl.kernel("store_number"), buffer, buffer));
    cl.finish();
  });
  EXPECT_THAT(result, IsClean());
}

TEST(ArgumentKind, NullBufferThatIsNeverUsedIsClean) {
  const Result result = run([](Session& cl) {
    cl_kernel kernel = cl.kernel("maybe", "kernel void maybe(global int* p) { if (p) *p = 1; }");
    cl.launch(with(kernel, cl_mem{}));
    must(clSetKernelArg(kernel, 0, sizeof(cl_mem), nullptr));
    cl.launch(kernel);
    cl.finish();
  });
  EXPECT_THAT(result, IsClean());
}

TEST(ArgumentUnset, LaunchNamesTheMissingArgument) {
  const Result result = run([](Session& cl) { show("status", cl.try_launch(with(cl.kernel("fill"), cl.ints(1)))); });
  EXPECT_THAT(result,
              HasOnlyError({{"kind", "arg-unset"}, {"kernel", "fill"}, {"arg_index", 1}, {"arg_name", "value"}}));
  EXPECT_THAT(result, Prints(status_line(CL_INVALID_KERNEL_ARGS)));
}

TEST(ArgumentUnset, SettingItOnAnotherObjectOfTheSameKernelDoesNotCount) {
  const Result result = run([](Session& cl) {
    with(cl.kernel("increment"), cl.ints(1));
    cl.try_launch(cl.kernel("increment"));
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "arg-unset"}, {"arg_name", "values"}}));
}

TEST(ArgumentUnset, CloneKeepsItsOriginalsArguments) {
  const Result result = run([](Session& cl) {
    cl_mem buffer = cl.ints(1);
    cl.launch(cl.own(make(clCloneKernel, with(cl.kernel("fill"), buffer, 5)), clReleaseKernel));
    require(cl.read(buffer, 1) == std::vector{5});
  });
  EXPECT_THAT(result, IsClean());
}

}  // namespace
}  // namespace clsan::testing
