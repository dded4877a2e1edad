#include "compiler/protocol/protocol.h"

#include <gtest/gtest.h>

namespace clsan::compiler {
namespace {

TEST(Protocol, AnyBytesSurvive) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  const Dialect dialect{Dialect::Target::nvptx, 32, 300, {{"A", bytes}}, {"B"}};
  const Request request{{{bytes, "name", "-DX", {{bytes, bytes}}, "/work", {{"/a.h", bytes}}, dialect}}};
  EXPECT_EQ(decode<Request>(encode(request)), request);
  EXPECT_EQ(decode<Dialect>(encode(dialect)), dialect);
}

TEST(Protocol, NestedAndOptionalFactsSurvive) {
  const Access access{.offset = Formula{.op = Formula::Op::negate, .operands = {{.value = INT64_MIN}}}};
  const Facts sent{.kernels = {{.parameters = {{.accesses = {access, {}}}}}}, .flaws = {{.arg_index = 0}, {}}};
  const auto facts = decode<Facts>(encode(sent));
  const auto& accesses = facts.kernels.at(0).parameters.at(0).accesses;
  EXPECT_EQ(accesses.at(0).offset.value().operands.at(0).value, INT64_MIN);
  EXPECT_FALSE(accesses.at(1).offset);
  EXPECT_EQ(facts.flaws.at(0).arg_index, 0U);
  EXPECT_FALSE(facts.flaws.at(1).arg_index);
}

TEST(Protocol, CutOrForeignMessagesAreRefused) {
  const std::string whole = encode(Request{{{.source = "kernel"}}});
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THROW(decode<Request>(whole.substr(0, size)), std::exception);
  }
  EXPECT_THROW(decode<Facts>(whole), std::exception);
}

}  // namespace
}  // namespace clsan::compiler
