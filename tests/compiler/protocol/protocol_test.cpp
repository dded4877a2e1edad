#include "compiler/protocol/protocol.h"

#include <gtest/gtest.h>

#include "compiler/protocol/lasting_request.h"
#include "compiler/protocol/twin.h"

namespace clsan::compiler {
namespace {

TEST(Protocol, AnyBytesSurvive) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  const Dialect dialect{Dialect::Target::nvptx, 32, 300, {{"A", bytes}}, {"B"}};
  const Request request{{{bytes, "name", "-DX", {{bytes, bytes}}, "/work", {{"/a.h", bytes}}, dialect}}};
  EXPECT_EQ(decode<Request>(encode(request)), request);
  EXPECT_EQ(decode_lasting(encode_lasting(request)), request);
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

TEST(Protocol, PassesAndDeclaredObjectsSurvive) {
  const auto request = decode<TwinRequest>(encode(TwinRequest{.largest_group = {8, 4, 2}, .passes = {kRacesPass}}));
  EXPECT_EQ(request.largest_group, (GroupSize{8, 4, 2}));
  EXPECT_TRUE(request.is_deep());
  EXPECT_FALSE(request.asks_for(kBarriersPass));
  const Twin twin{.declared = {{"tile", Declared::Kind::array, Declared::Space::local_memory}}};
  EXPECT_EQ(decode<Twin>(encode(twin)).declared.at(0).description(), "local array");
}

// std::bad_alloc and std::length_error are no std::runtime_error.
TEST(Protocol, AHugeCountIsRefusedBeforeMemoryIsClaimed) {
  std::string bytes = encode(Request{{{.source = "kernel"}}});
  bytes[5] = 1;
  EXPECT_THROW(decode<Request>(bytes), std::runtime_error);
  EXPECT_THROW(decode_lasting("\x81\x9b\x7f\xff\xff\xff\xff\xff\xff\xff"), std::runtime_error);
}

TEST(Protocol, NestingThatCouldOverflowTheStackIsRefused) {
  const auto nested = [](int depth) {
    Facts facts{.kernels = {{.parameters = {{.accesses = {{}}}}}}};
    Formula* formula = &facts.kernels[0].parameters[0].accesses[0].offset.emplace();
    while (--depth > 0) formula = &formula->operands.emplace_back();
    return encode(facts);
  };
  EXPECT_NO_THROW(decode<Facts>(nested(200)));
  EXPECT_THROW(decode<Facts>(nested(1500)), std::runtime_error);
  // In CBOR these begin an array of one item, and a string that comes in pieces.
  for (const char head : {'\x81', '\x7f'}) EXPECT_THROW(decode_lasting(std::string(1 << 20, head)), std::runtime_error);
}

TEST(Protocol, ACutLastingRequestIsRefused) {
  const std::string whole = encode_lasting(Request{{{.source = "kernel"}}, {{0, 1, "-create-library"}}});
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THROW(decode_lasting(whole.substr(0, size)), std::exception);
  }
  EXPECT_EQ(decode_lasting(whole).links.at(0).options, "-create-library");
}

}  // namespace
}  // namespace clsan::compiler
