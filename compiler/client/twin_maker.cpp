#include "compiler/client/twin_maker.h"

#include "compiler/client/cache.h"
#include "compiler/client/process.h"
#include "compiler/protocol/protocol.h"

namespace clsan::compiler {

Twin make_twin(const TwinRequest& request) {
  const std::string question = encode(request);
  if (const auto stored = cache::load("twin", question)) return decode<Twin>(*stored);
  const Process::Result result = Process("twin", question).wait();
  if (!result.failure.empty()) return {.failure = result.failure};
  Twin twin = decode<Twin>(result.output);
  cache::store("twin", question, result.output);
  return twin;
}

}  // namespace clsan::compiler
