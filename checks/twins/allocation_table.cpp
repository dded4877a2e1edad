#include "checks/twins/allocation_table.h"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>

#include "checks/twins/shadow_memory/init_bits.h"
#include "device/abi/shadow.h"
#include "report/reporter.h"
#include "shadow/allocation_list.h"

namespace clsan::twins {
namespace {

using shadow::AllocationList;
using Row = abi::clsan_Allocation;

constexpr size_t kMostInTable = 32000;
static_assert(abi::clsan_is_allocation(abi::CLSAN_FIRST_ALLOCATION + kMostInTable));
/// Each launch clears the cells of all allocations, whichever it uses.
constexpr size_t kMostCellBytesInTable = size_t{64} << 20;

/// Of a context. The lock of its AllocationList guards it.
struct LastTables : shadow::State {
  struct Last {
    std::shared_ptr<const AllocationTable> table;
    std::uint64_t version = 0;
  };

  void retire() override {
    numbers.reset();
    last = {};
  }

  std::shared_ptr<shadow::AllocationNumbers> numbers = std::make_shared<shadow::AllocationNumbers>();
  /// Without and with shadow memory, and then without and with buffers over parts of allocations.
  std::array<std::array<Last, 2>, 2> last;
};

auto first_in_table(AllocationList::Entries& entries) {
  return std::ranges::subrange{
      entries.begin(), entries.size() > kMostInTable ? std::next(entries.begin(), kMostInTable) : entries.end()};
}

bool give_numbers(AllocationList::Entries& entries, shadow::AllocationNumbers& numbers) {
  for (auto& [address, entry] : first_in_table(entries)) {
    if (entry.number) continue;
    const shadow::AllocationNumbers::Meaning meaning{
        entry.memory, entry.is_freed, entry.is_freed ? nullptr : shadow::range_from_start(*entry.memory)};
    entry.number = numbers.number_of(meaning);
    entry.usable_size = entry.is_freed ? 0 : meaning.usable_size();
    if (!entry.number) return false;
  }
  return true;
}

Row row_of(const AllocationList::Entry& entry, const Row& before) {
  const shadow::Memory& memory = *entry.memory;
  const size_t size = entry.usable_size;
  // Without red zones, a pointer to the start of one allocation may also be just past the one before.
  const bool adjoins = !entry.padded && before.to == entry.from();
  return {.from = entry.from() + (adjoins ? 1 : 0),
          .to = entry.to(),
          .base = memory.address,
          .readable = memory.flags & CL_MEM_WRITE_ONLY ? 0 : size,
          .writable = memory.flags & CL_MEM_READ_ONLY ? 0 : size,
          .object = abi::CLSAN_FIRST_ALLOCATION + entry.number.value_or(0),
          .mode = abi::CLSAN_WORD_GRAIN};
}

AllocationTable plain_table(AllocationList::Entries& entries, LastTables& kept) {
  while (!give_numbers(entries, *kept.numbers)) {
    kept.numbers = std::make_shared<shadow::AllocationNumbers>();
    for (auto& [address, entry] : entries) entry.number.reset();
  }
  AllocationTable table{.rows = {Row{}}, .numbers = kept.numbers};
  table.rows.reserve(std::min(entries.size(), kMostInTable) + 1);
  for (const auto& [address, entry] : first_in_table(entries)) table.rows.push_back(row_of(entry, table.rows.back()));
  table.rows[0].from = table.rows.size() - 1;
  if (entries.size() > kMostInTable) report::gap(report::Gap::table_full, {.values = {std::to_string(kMostInTable)}});
  return table;
}

/// The smallest allocations get theirs first.
void add_cells(AllocationTable& table, size_t room) {
  std::vector<Row*> written;
  for (Row& row : table.rows) {
    if (row.writable != 0) written.push_back(&row);
  }
  std::ranges::stable_sort(written, {}, &Row::writable);
  for (Row* row : written) {
    const size_t bytes = ((row->writable - 1) >> abi::CLSAN_WORD_GRAIN) * sizeof(abi::Cell) + sizeof(abi::Cell);
    table.lacks_cells = table.cell_bytes + bytes > room;
    if (table.lacks_cells) return;
    row->mode |= abi::CLSAN_FINDS_RACES;
    row->cells = (abi::kSideTableBytes + table.cell_bytes) / sizeof(abi::Cell);
    table.cell_bytes += bytes;
  }
}

void add_bitmaps(AllocationTable& table, AllocationList::Entries& entries, const shadow::Context& context) {
  if (entries.empty()) return;
  // A bitmap is a buffer, which has an address only where the device works in the host's memory.
  if (!context.on_host || entries.size() > kMostInTable) return assume_svm_written();
  auto row = table.rows.begin();
  for (const auto& [address, entry] : entries) {
    ++row;
    SharedBuffer bitmap = entry.is_freed ? nullptr : bitmap_of(*entry.memory);
    if (!bitmap) continue;
    row->mode |= abi::CLSAN_FINDS_UNINIT;
    row->bitmap = query<std::uintptr_t>(driver().clGetMemObjectInfo, bitmap.get(), CL_MEM_HOST_PTR);
    table.bitmaps.push_back(std::move(bitmap));
  }
}

bool is_buffer_over_part(const shadow::Argument& argument) {
  const shadow::Memory* memory = argument.memory();
  return memory && memory->whole().type == shadow::ObjectType::svm && memory->size < memory->whole().size;
}

bool are_alike(const AllocationTable& one, const AllocationTable& other) {
  return one.numbers == other.numbers && one.rows.size() == other.rows.size() &&
         std::memcmp(one.rows.data(), other.rows.data(), one.rows.size() * sizeof(Row)) == 0;
}

void upload(AllocationTable& table, ContextResources& resources) {
  if (table.rows.size() == 1) return;
  table.buffer = resources.hide(driver().clCreateBuffer(resources.context(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                                        table.rows.size() * sizeof(Row), table.rows.data(), nullptr));
  if (!table.buffer) throw std::runtime_error{"the driver has no room for the table of allocations"};
}

}  // namespace

TableLease lease_table(const shadow::Kernel& kernel, cl_ulong finds, size_t room) {
  const shadow::Context& context = *kernel.program->context;
  const bool has_parts = std::ranges::any_of(kernel.arguments->list, is_buffer_over_part);
  TableLease lease;
  std::shared_ptr<const AllocationTable> replaced;  // It is released after the lock.
  const bool has_shadow = (finds & (abi::CLSAN_FINDS_RACES | abi::CLSAN_FINDS_UNINIT)) != 0;
  const auto update = [&](AllocationList::Entries& entries, std::uint64_t version) {
    auto& kept = context.state<LastTables>();
    LastTables::Last& last = kept.last.at(has_shadow).at(has_parts);
    // Bitmaps come and go without a change to the list.
    if (last.version != version || has_shadow) {
      AllocationTable table = plain_table(entries, kept);
      table.rows[0].to = has_parts ? 1 : 0;
      if (finds & abi::CLSAN_FINDS_RACES) add_cells(table, std::min(room, kMostCellBytesInTable));
      if (finds & abi::CLSAN_FINDS_UNINIT) add_bitmaps(table, entries, context);
      if (!last.table || !are_alike(table, *last.table)) {
        upload(table, *context.resources);
        replaced = std::exchange(last.table, std::make_shared<const AllocationTable>(std::move(table)));
      }
      last.version = version;
    }
    lease.table = last.table;
  };
  lease.version = AllocationList::of(context).read(std::cref(update));
  return lease;
}

}  // namespace clsan::twins
