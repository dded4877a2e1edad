// A layer cannot see malloc(), so it reads the sizes that glibc keeps. Each block follows a header of two words:
//
//   | size of a free predecessor | size and flags | the block ... | the next header | ...
//                                                 ^ what malloc() returned
//
// The words before a pointer into the middle of an array, or into another allocator's memory, are the program's data,
// and may look like a header. So they only raise a suspicion. The proof is a walk over all the headers from the start
// of the heap, which finds the true block. A large block has a mapping of its own instead, and starts on a page.

#include "checks/host_arrays/heap.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "report/scope.h"
#include "support/try_read.h"

namespace clsan::host_arrays {
namespace {

using Address = std::uintptr_t;

constexpr Address kWord = sizeof(size_t);
constexpr Address kHeaderSize = 2 * kWord;
constexpr Address kSmallestPage = 4096;
constexpr Address kSmallestChunk = 4 * kWord;
/// The size and the alignment of each heap of a thread's arena.
constexpr Address kThreadHeap = Address{64} << 20;

/// A *chunk* is a header and its block.
struct ChunkHeader {
  enum class Home : std::uint8_t { main_heap = 0, own_mapping = 2, thread_heap = 4 };

  [[nodiscard]] Address size() const { return word & ~Address{7}; }
  [[nodiscard]] Home home() const { return static_cast<Home>(word & 6); }
  [[nodiscard]] bool follows_used_chunk() const { return (word & 1) != 0; }
  [[nodiscard]] bool has_valid_size() const {
    return size() >= kSmallestChunk && size() % kHeaderSize == 0 && size() < Address{1} << 47;
  }
  /// In a heap, a block also has the first word of the next header.
  [[nodiscard]] Extent block_at(Address chunk) const {
    return {chunk + kHeaderSize, chunk + size() + (home() == Home::own_mapping ? 0 : kWord)};
  }

  Address before;  ///< The size of a free predecessor, or the distance from the start of an own mapping.
  Address word;
};

using Home = ChunkHeader::Home;

/// Other threads may be changing it.
[[gnu::no_sanitize("address", "thread")]] ChunkHeader header_at(Address chunk) {
  const auto* words = reinterpret_cast<const volatile Address*>(chunk);
  return {words[0], words[1]};
}

/// Bounds the time that proofs take, in steps of a walk. What lies above the reserve goes to pointers that raise no
/// suspicion, as those into the middle of a block do not.
class Budget {
 public:
  static constexpr std::int64_t kListOfMappings = 30'000;
  static constexpr std::int64_t kSystemCall = 20;

  [[nodiscard]] std::int64_t left() const { return steps_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool has_spare() const { return left() > kReserve + kListOfMappings; }
  void spend(std::int64_t steps) { steps_.fetch_sub(steps, std::memory_order_relaxed); }
  void earn() {
    if (refill_.claim()) steps_.store(kReserve + kSpare, std::memory_order_relaxed);
    if (left() < kReserve) spend(-kEarnedByTransfer);
  }

 private:
  static constexpr std::int64_t kReserve = 4'000'000;
  static constexpr std::int64_t kSpare = 300'000;
  static constexpr std::int64_t kEarnedByTransfer = 4;

  std::atomic<std::int64_t> steps_{kReserve + kSpare};
  report::OncePerScope refill_;
};

constinit Budget budget;

std::vector<Extent> list_memory() {
  budget.spend(Budget::kListOfMappings);
  return anonymous_memory();
}

Extent main_heap() {
  static const Address start = start_of_brk_heap();
  return {start, reinterpret_cast<Address>(sbrk(0))};
}

/// The used block that holds `pointer`. Nothing unless all the headers up to there agree with each other.
std::optional<Extent> walk_to(Address pointer, Extent heap) {
  const std::int64_t most_steps = budget.left();
  Address chunk = heap.begin;
  std::optional<Extent> found;
  std::int64_t steps = 0;
  for (ChunkHeader header = header_at(chunk); steps < most_steps; ++steps) {
    if (!header.has_valid_size() || header.home() == Home::own_mapping ||
        header.size() + kHeaderSize > heap.end - chunk)
      break;
    const ChunkHeader next = header_at(chunk + header.size());
    if (!next.follows_used_chunk() && next.before != header.size()) break;
    if (const Extent block = header.block_at(chunk); pointer < block.end) {
      if (block.holds(pointer) && next.follows_used_chunk()) found = block;
      break;
    }
    chunk += header.size();
    header = next;
  }
  budget.spend(steps);
  return found;
}

/// The chunks of the thread's heap that `pointer` seems to be in.
std::optional<Extent> thread_heap_at(Address pointer, Extent memory) {
  // As of glibc 2.35. Under another layout, this or the walk finds nothing.
  struct HeapInfo {
    Address arena, previous, size, writable, page_size, padding;
  };
  constexpr Address kArenaSize = 2208;
  const Address start = pointer & ~(kThreadHeap - 1);
  const auto found = memory.holds(start) ? try_read<HeapInfo>(start) : std::nullopt;
  if (!found) return std::nullopt;
  const HeapInfo& info = *found;
  const bool holds_arena = info.arena == start + sizeof info;
  const bool is_heap = info.arena % kThreadHeap == sizeof info && holds_arena == (info.previous == 0) &&
                       info.size <= info.writable && info.writable <= memory.end - start;
  if (!is_heap) return std::nullopt;
  const Extent chunks{start + sizeof info + (holds_arena ? kArenaSize : 0), start + info.size};
  return chunks.holds(pointer) ? std::optional{chunks} : std::nullopt;
}

/// The size of the mapping that malloc() made at this page, or 0 if the page does not begin like one.
Address own_mapping_size(Address page) {
  constexpr Address kSmallestByDefault = Address{128} << 10;
  budget.spend(Budget::kSystemCall);
  const auto header = try_read<ChunkHeader>(page);
  const bool is_header =
      header && header->before == 0 && header->word % page_size() == 2 && header->size() >= kSmallestByDefault;
  return is_header ? header->size() : 0;
}

/// The system merges neighbouring mappings, so there is no start to walk from. Instead this looks at every page that
/// could begin one. If data had passed for a header, they would not add up to what malloc() says that it has mapped:
/// a false one adds its size, and may hide true ones.
bool census_finds(Extent mapping, Extent heap) {
  const Address mapped = mallinfo2().hblkhd;
  Address counted = 0;
  bool is_found = false;
  for (const Extent& run : list_memory()) {
    Address next = run.begin;
    const auto count = [&](Address page) {
      const Address size = page < next || heap.holds(page) ? 0 : own_mapping_size(page);
      if (size > 0 && size <= run.end - page) {
        next = page + size;
        counted += size;
        is_found |= mapping == Extent{page, next};
      }
      return counted <= mapped && budget.left() > 0;
    };
    if (mapping.end - mapping.begin > mapped || !all_resident_pages(run, count)) return false;
  }
  return is_found && counted == mapped;
}

/// Another thread, even the driver's, spoils a census if it allocates or frees a large block meanwhile. The pause lets
/// one that was stopped in the middle of that finish.
bool is_own_mapping(Extent mapping, Extent heap) {
  constexpr int kAttempts = 6;
  constexpr std::chrono::microseconds kPause{100};
  for (int attempt = 0; attempt < kAttempts && budget.left() > 0; ++attempt) {
    if (attempt > 0) std::this_thread::sleep_for(kPause * (1 << attempt));
    if (census_finds(mapping, heap)) return true;
  }
  return false;
}

/// The header before the pointer, if the words there could be one.
std::optional<ChunkHeader> seeming_header(Address pointer, Extent heap, bool is_sampled) {
  if (pointer % kHeaderSize != 0) return std::nullopt;
  const Address chunk = pointer - kHeaderSize;
  std::optional<ChunkHeader> header;
  // The page before may be one that the program has protected.
  if (heap.holds(pointer) && pointer % kSmallestPage != 0) {
    header = header_at(chunk);
  } else if (is_sampled) {
    header = try_read<ChunkHeader>(chunk);
  }
  if (!header || !header->has_valid_size()) return std::nullopt;
  const bool fills_pages = ((chunk - header->before) | (chunk + header->size())) % kSmallestPage == 0;
  const bool fits = heap.holds(pointer)
                        ? header->home() == Home::main_heap && heap.holds(chunk + header->size())
                        : header->home() == Home::thread_heap || (header->home() == Home::own_mapping && fills_pages);
  return fits ? header : std::nullopt;
}

}  // namespace

std::optional<Extent> overrun_heap_block(Extent range, bool is_sampled) {
  const Address pointer = range.begin;
  if (range.end - pointer <= kSmallestChunk - kWord) return std::nullopt;
  budget.earn();
  const Extent heap = main_heap();
  const auto header = seeming_header(pointer, heap, is_sampled);
  const Address chunk = pointer - kHeaderSize;
  const bool is_worth_a_proof =
      header ? header->block_at(chunk).end < range.end && budget.left() > 0 : heap.holds(pointer) && budget.has_spare();
  if (!is_worth_a_proof) return std::nullopt;

  if (header && header->home() == Home::own_mapping) {
    const Extent mapping{chunk - header->before, chunk + header->size()};
    return is_own_mapping(mapping, heap) ? std::optional{header->block_at(chunk)} : std::nullopt;
  }
  const std::vector<Extent> all_memory = list_memory();
  const auto memory = std::ranges::find_if(all_memory, [&](const Extent& run) { return run.holds(pointer); });
  if (memory == all_memory.end()) return std::nullopt;
  const auto chunks =
      heap.holds(pointer) ? Extent{heap.begin, std::min(heap.end, memory->end)} : thread_heap_at(pointer, *memory);
  if (!chunks || !memory->holds(chunks->begin)) return std::nullopt;
  // Another thread that splits or joins chunks can lead one walk astray, but hardly two to the same place.
  const auto block = walk_to(pointer, *chunks);
  return block && block->end < range.end && walk_to(pointer, *chunks) == block ? block : std::nullopt;
}

}  // namespace clsan::host_arrays
