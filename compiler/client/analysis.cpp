#include "compiler/client/analysis.h"

#include <fmt/format.h>

#include <mutex>
#include <utility>

#include "compiler/client/cache.h"
#include "compiler/client/process.h"
#include "compiler/client/stored_facts.h"
#include "compiler/protocol/lasting_request.h"
#include "compiler/protocol/protocol.h"

namespace clsan::compiler {
namespace {

constexpr std::string_view kSourceOfBinary = "source";

std::size_t source_size(const Request& request) {
  std::size_t size = 0;
  for (const Unit& unit : request.units) {
    size += unit.source.size();
    for (const auto& [name, text] : unit.headers) size += text.size();
  }
  return size;
}

template <class Message>
std::optional<Message> if_sound(Message (*decoder)(std::string_view), std::string_view bytes) {
  try {
    return decoder(bytes);
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

Analysis::Outcome conclude(const Request& request, Process::Result result) {
  if (!result.failure.empty()) return {.failure = std::move(result.failure)};
  auto facts = if_sound(decode<Facts>, result.output);
  if (!facts) return {.failure = "clsan-compiler gave an answer that cannot be read"};
  store_facts(request, *facts, result.output);
  return {.facts = std::make_shared<const Facts>(std::move(*facts))};
}

}  // namespace

struct Analysis::State {
  Request request;
  std::mutex mutex;
  std::optional<Process> process;  ///< Until the outcome is known.
  Outcome outcome;
};

Analysis::Analysis(Request request) : state_(std::make_unique<State>()) {
  state_->request = std::move(request);
  const bool has_il = state_->request.has_il();
  if (const std::size_t limit = has_il ? kIlLimit : kSourceLimit; source_size(state_->request) > limit) {
    state_->outcome.failure = fmt::format("the {} is larger than {} MiB", has_il ? "IL" : "source", limit >> 20U);
  } else if (auto facts = load_facts(state_->request)) {
    state_->outcome.facts = std::make_shared<const Facts>(std::move(*facts));
  } else {
    state_->process.emplace("facts", encode(state_->request));
  }
}

Analysis::~Analysis() = default;

const Analysis::Outcome& Analysis::wait() {
  const std::scoped_lock lock(state_->mutex);
  if (state_->process) {
    state_->outcome = conclude(state_->request, state_->process->wait());
    state_->process.reset();
  }
  return state_->outcome;
}

const Request& Analysis::request() const { return state_->request; }

Request Analysis::self_contained() {
  Request request = state_->request;
  if (const auto& facts = wait().facts) {
    for (Unit& unit : request.units) {
      unit.files.insert(facts->files.begin(), facts->files.end());
      unit.missing.insert(unit.missing.end(), facts->missing.begin(), facts->missing.end());
    }
  }
  return request;
}

void remember_binary(std::string_view binary, const Request& request) {
  cache::store(kSourceOfBinary, binary, encode_lasting(request), cache::Valid::across_upgrades);
}

std::optional<Request> recall_binary(std::string_view binary) {
  const auto encoded = cache::load(kSourceOfBinary, binary, cache::Valid::across_upgrades);
  return encoded ? if_sound(decode_lasting, *encoded) : std::nullopt;
}

}  // namespace clsan::compiler
