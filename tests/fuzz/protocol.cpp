#include "compiler/protocol/protocol.h"

#include <stdexcept>

#include "compiler/protocol/lasting_request.h"
#include "compiler/protocol/twin.h"
#include "fuzzer.h"

namespace clsan::testing {
namespace {

template <class Message>
void try_as(std::string_view input) {
  Message message;
  try {
    message = compiler::decode<Message>(input);
  } catch (const std::runtime_error&) {
    return;
  }
  const std::string bytes = compiler::encode(message);
  require(compiler::encode(compiler::decode<Message>(bytes)) == bytes);
}

void try_as_lasting(std::string_view input) {
  compiler::Request request;
  try {
    request = compiler::decode_lasting(input);
  } catch (const std::exception&) {
    return;
  }
  require(compiler::decode_lasting(compiler::encode_lasting(request)) == request);
}

}  // namespace

void try_input(std::string_view input) {
  try_as<compiler::Dialect>(input);
  try_as<compiler::Facts>(input);
  try_as<compiler::Request>(input);
  try_as<compiler::Twin>(input);
  try_as<compiler::TwinRequest>(input);
  try_as_lasting(input);
}

}  // namespace clsan::testing
