#include "harness/harness.h"

namespace clsan::testing {
namespace {

using RedZone = FastOnEachDevice;
INSTANTIATE_TEST_SUITE_P(, RedZone, each_device(), device_name);

Program poking(size_t count, cl_long index) {
  return [=](Session& cl) {
    cl.launch(with(cl.kernel("poke"), cl.ints(count), index));
    cl.finish();
  };
}

Program poking_byte(size_t size, cl_long index) {
  return [=](Session& cl) {
    cl.launch(with(cl.kernel("poke_byte"), cl.buffer(size), index, cl_uchar{0}));
    cl.finish();
  };
}

TEST_P(RedZone, WriteOnePastTheEndNamesTheKernelAndArgument) {
  EXPECT_THAT(run(poking(100, 100)), HasOnlyError({{"kind", "oob-write"},
                                                   {"kernel", "poke"},
                                                   {"launch", 1},
                                                   {"arg_index", 0},
                                                   {"arg_name", "target"},
                                                   {"buffer_size", 400},
                                                   {"offset", 400}}));
}

TEST_P(RedZone, WriteJustBeforeTheStartHasANegativeOffset) {
  EXPECT_THAT(run(poking(100, -1)), HasOnlyError({{"kind", "oob-write"}, {"kernel", "poke"}, {"offset", -4}}));
}

TEST_P(RedZone, WritesToTheFirstAndLastElementsAreClean) {
  EXPECT_THAT(run(poking(100, 0)), IsClean());
  EXPECT_THAT(run(poking(100, 99)), IsClean());
}

TEST_P(RedZone, ReachesFourKibibytesOnEitherSide) {
  EXPECT_THAT(run(poking_byte(400, 400 + 4095)), HasOnlyError({{"offset", 400 + 4095}}));
  EXPECT_THAT(run(poking_byte(400, -4096)), HasOnlyError({{"offset", -4096}}));
}

TEST_P(RedZone, OptionWidensIt) {
  EXPECT_THAT(run({.options = {"redzone=65536"}}, poking(100, 15000)), HasOnlyError({{"offset", 60000}}));
}

TEST_P(RedZone, StartsAtTheVeryEndOfAnOddSize) {
  for (const int size : {1, 13, 4098}) {
    EXPECT_THAT(run(poking_byte(size, size)), HasOnlyError({{"buffer_size", size}, {"offset", size}}));
    EXPECT_THAT(run(poking_byte(size, size - 1)), IsClean());
  }
}

TEST_P(RedZone, ElementThatStraddlesTheEndIsFound) {
  const Result result = run([](Session& cl) {
    cl.launch(with(cl.kernel("poke"), cl.buffer(10), cl_long{2}));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "oob-write"}, {"buffer_size", 10}}));
}

TEST_P(RedZone, CommonFillPatternsDoNotHideAStore) {
  for (const cl_uint pattern : {0xffffffffU, 0xaaaaaaaaU, 0xcdcdcdcdU, 0xdeadbeefU}) {
    const Result result = run([=](Session& cl) {
      cl.launch(with(cl.kernel("fill"), cl.ints(63), pattern), {.global = 64});
      cl.finish();
    });
    EXPECT_THAT(result, HasOnlyError({{"offset", 252}})) << std::hex << pattern;
  }
}

TEST_P(RedZone, OnlyTheOverflowedArgumentIsNamed) {
  const Result result = run([](Session& cl) {
    cl.launch(with(cl.kernel("poke_both"), cl.ints(10), cl_long{9}, cl.ints(20), cl_long{22}));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"arg_index", 2}, {"arg_name", "second"}, {"buffer_size", 80}, {"offset", 88}}));
}

TEST_P(RedZone, EachSideOfOneBufferIsAFinding) {
  const Result result = run([](Session& cl) {
    cl_mem buffer = cl.ints(10);
    cl.launch(with(cl.kernel("poke_both"), buffer, cl_long{-2}, buffer, cl_long{10}));
    cl.finish();
  });
  EXPECT_THAT(result, AllOf(HasFindings(2), HasFinding({{"offset", -8}}), HasFinding({{"offset", 40}})));
}

TEST_P(RedZone, OverflowLeavesTheBuffersOwnResultsIntact) {
  const Result result = run([](Session& cl) {
    cl_mem buffer = cl.ints(1000);
    cl.launch(with(cl.kernel("fill"), buffer, 7), {.global = 1024});
    require(cl.read(buffer, 1000) == std::vector(1000, 7));
  });
  EXPECT_THAT(result, HasOnlyError({{"kernel", "fill"}, {"offset", 4000}}));
}

TEST_P(RedZone, IsRestoredAfterAReport) {
  const Result result = run([](Session& cl) {
    cl_mem buffer = cl.ints(100);
    cl.launch(with(cl.kernel("poke"), buffer, cl_long{100}));
    cl.finish();
    cl.launch(with(cl.kernel("fill"), buffer, 1), {.global = 100});
    cl.finish();
    cl.launch(with(cl.kernel("prod"), buffer, cl_long{100}));
    cl.finish();
  });
  EXPECT_THAT(result, AllOf(HasFindings(2), HasFinding({{"kernel", "poke"}, {"launch", 1}}),
                            HasFinding({{"kernel", "prod"}, {"launch", 3}})));
}

}  // namespace
}  // namespace clsan::testing
