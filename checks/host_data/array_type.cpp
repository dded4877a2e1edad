#include "checks/host_data/array_type.h"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "checks/host_data/data_type.h"
#include "checks/host_data/reading.h"
#include "shadow/describe.h"

namespace clsan::host_data {
namespace {

/// Of a kernel: the arguments whose arrays have wider elements than their parameters.
class WiderArrays : public shadow::State {
 public:
  struct Array {
    std::weak_ptr<shadow::Object> memory;
    shadow::Number type;
  };

  void put(std::uint32_t index, Array array) {
    const std::lock_guard lock{mutex_};
    by_index_.insert_or_assign(index, std::move(array));
  }

  std::optional<Array> take(std::uint32_t index) {
    const std::lock_guard lock{mutex_};
    auto entry = by_index_.extract(index);
    return entry ? std::optional{std::move(entry.mapped())} : std::nullopt;
  }

 private:
  std::mutex mutex_;
  std::map<std::uint32_t, Array> by_index_;
};

}  // namespace

void note_array_type(const shadow::Kernel& kernel, std::uint32_t index, shadow::Number type) {
  constexpr auto kFloating = shadow::Number::Class::floating;
  const auto& declared = kernel.signature->parameters.at(index).number;
  if (declared && declared->of == kFloating && type.of == kFloating && type.lane_size > declared->lane_size)
    kernel.state<WiderArrays>().put(index, {kernel.arguments->list[index].object, type});
}

std::optional<report::Finding> array_type(const bounds::Binding& binding) {
  auto* arrays = binding.kernel.find_state<WiderArrays>();
  const auto array = arrays ? arrays->take(binding.index) : std::nullopt;
  const auto& declared = binding.parameter().number;
  // The types of pointers in SPIR-V are guesses.
  const bool is_from_il = !binding.kernel.signature->facts->symbol.empty();
  if (is_from_il || !array || !declared || array->memory.lock() != binding.argument().object) return std::nullopt;
  // A launch that goes on past the array's count of elements knows their size, as when it clears or copies them.
  const auto ratio = static_cast<std::int64_t>(array->type.lane_size / declared->lane_size);
  if (known_end(binding) > binding.bounds().end / ratio) return std::nullopt;
  if (skips_reads(binding) || is_shared_with_another_type(binding)) return std::nullopt;

  const shadow::Number lane{declared->of, declared->lane_size};
  report::Finding finding = about_data_type(binding);
  finding.needs_program = true;
  finding.message =
      fmt::format("{} is declared as {}, but the program's array has elements of type {}.", bounds::label_of(binding),
                  shadow::declaration_of(binding.parameter()), array->type.name());
  finding.hint = fmt::format("make an array of cl_{} (in NumPy, dtype=np.float{}), or declare {}.", lane.name(),
                             8 * lane.lane_size, array->type.name());
  return finding;
}

}  // namespace clsan::host_data
