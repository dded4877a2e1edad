#include <gmock/gmock.h>

#include "checks/source/element_size.h"

namespace clsan::source {
namespace {

using compiler::Layout;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;

// The host's structs, which this file's debug information describes.
namespace physics {

struct Massive {
  cl_float mass;
};

struct Loose : Massive {
  static constexpr int kAxes = 4;
  struct {
    cl_float s[kAxes];
  } velocity;
};

using Aligned = struct {
  cl_float charge;
  cl_float padding[3];
  cl_float4 velocity;
};

// It reaches the device by way of Aligned.
struct Marshalled {
  cl_float4 velocity;
  cl_float charge;
};

struct Swapped {
  cl_float4 velocity;
  cl_float mass;
};

struct Namesake {
  cl_float4 colour;
  cl_float weight;
};

}  // namespace physics

[[gnu::used]] physics::Loose loose;
[[gnu::used]] physics::Aligned aligned;
[[gnu::used]] physics::Marshalled marshalled;
[[gnu::used]] physics::Swapped swapped;
[[gnu::used]] physics::Namesake namesake;

/// For `struct { float mass; float4 velocity; }` under this name, in a buffer of this size.
std::optional<report::Finding> judge(const std::string& name, size_t buffer_size,
                                     const std::string& first_member = "mass") {
  const compiler::ParameterFacts facts{
      .type = name,
      .size = 32,
      .layout = Layout{{name}, 32, {{first_member, "float", 0, 4}, {"velocity", "float4", 16, 16}}}};
  auto signature = std::make_shared<shadow::Signature>();
  signature->parameters = {{.kind = shadow::Parameter::Kind::global, .name = "bodies", .facts = &facts}};
  auto memory = std::make_shared<shadow::Memory>(shadow::MemoryType::buffer);
  memory->size = buffer_size;
  memory->created_at = report::Stack::capture();
  shadow::Kernel kernel;
  kernel.signature = signature;
  kernel.arguments = std::make_shared<shadow::Arguments>();
  kernel.arguments->list = {{.kind = shadow::Argument::Kind::object, .object = memory}};
  return struct_layout({kernel, {}, 1, 0});
}

TEST(HostLayout, BufferSizedForTheHostsStructMarksTheFirstDifference) {
  const auto finding = judge("Loose", 101 * sizeof loose);
  ASSERT_TRUE(finding);
  EXPECT_THAT(finding->message, HasSubstr("101 x 20 bytes"));
  EXPECT_THAT(finding->details, Contains(AllOf(HasSubstr("float4 velocity"), HasSubstr("first difference"))));
}

TEST(HostLayout, BufferThatFitsOnlyTheDeviceIsFine) { EXPECT_FALSE(judge("Loose", 101 * 32)); }

TEST(HostLayout, SwappedMembersAreFoundThoughTheSizesAgree) {
  const auto finding = judge("Swapped", 3200);
  ASSERT_TRUE(finding);
  EXPECT_THAT(finding->details, Contains(AllOf(HasSubstr("cl_float4 velocity"), HasSubstr("first difference"))));
}

TEST(HostLayout, SpelledOutPaddingIsNoDifference) { EXPECT_FALSE(judge("Aligned", 3200, "charge")); }

TEST(HostLayout, NamesakeIsIgnoredWhenAnotherStructMatchesTheDevice) {
  EXPECT_FALSE(judge("Marshalled", 3200, "charge"));
}

TEST(HostLayout, NamesakeWithOtherMembersIsIgnored) { EXPECT_FALSE(judge("Namesake", 3200)); }

}  // namespace
}  // namespace clsan::source
