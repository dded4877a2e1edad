// SYCL kernels as people write them. Each is correct when `over` is 0, and has the marked fault when it is 1.
// A case returns whether its result is right.
//   features OVER CASE

#include <cassert>
#include <cmath>
#include <cstring>
#include <map>
#include <numeric>
#include <sycl/sycl.hpp>
#include <vector>

namespace experimental = sycl::ext::oneapi::experimental;

constexpr int kCount = 128;
constexpr int kGroup = 32;
const sycl::nd_range<1> kGroups{kCount, kGroup};

// Shared memory with the numbers from 0 on.
template <class T = int>
struct Counting {
  explicit Counting(sycl::queue& its_queue, int count = kCount)
      : queue(its_queue), data(sycl::malloc_shared<T>(count, queue)) {
    for (int i = 0; i < count; ++i) data[i] = T(i);
  }
  ~Counting() { sycl::free(data, queue); }

  sycl::queue& queue;
  T* data;
};

bool accessors(sycl::queue& queue, int over) {
  std::vector<int> values(kCount, 1);
  {
    sycl::buffer<int, 2> grid{values.data(), {8, 16}};
    queue.submit([&](sycl::handler& handler) {
      sycl::accessor corner{grid, handler, sycl::range<2>{4, 8}, sycl::id<2>{4, 8}};
      handler.parallel_for(sycl::range<2>{4, 8}, [=](sycl::id<2> at) {
        corner[at[0]][at[1] + over] = 2;  //> oob-write
      });
    });
  }
  return std::reduce(values.begin(), values.end()) == kCount + 32;
}

bool sub_buffers(sycl::queue& queue, int over) {
  sycl::buffer<int> whole{sycl::range<1>{1024}};
  sycl::buffer<int> part{whole, 256, 256};
  queue.submit([&](sycl::handler& handler) { handler.fill(sycl::accessor{whole, handler, sycl::write_only}, 1); });
  queue.submit([&](sycl::handler& handler) {
    sycl::accessor values{part, handler};
    sycl::accessor<int> nothing;
    handler.single_task([=] {
      for (int& value : values) value += nothing.empty();
      values[255 + over] = 7;  //> oob-write
    });
  });
  const sycl::host_accessor result{whole};
  return std::reduce(result.begin(), result.end()) == 1024 + 256 + 5;
}

bool local_tiles(sycl::queue& queue, int over) {
  const Counting values(queue);
  queue.submit([&](sycl::handler& handler) {
    sycl::local_accessor<int, 2> tile{{4, 8}, handler};
    sycl::local_accessor<int> empty{0, handler};
    handler.parallel_for(kGroups, [=, data = values.data](sycl::nd_item<1> item) {
      auto& copy = *sycl::ext::oneapi::group_local_memory_for_overwrite<int[kGroup]>(item.get_group());
      const int lane = item.get_local_id(0), mirror = kGroup - 1 - lane;
      copy[lane] = tile[lane / 8][lane % 8] = data[item.get_global_id(0)] + empty.size();
      sycl::group_barrier(item.get_group());
      const int first = tile[mirror / 8][mirror % 8 + over];  //> oob-read
      const int second = copy[mirror + over];                 //> oob-read
      data[item.get_global_id(0)] = first + second;
    });
  });
  queue.wait();
  return values.data[0] == 2 * (kGroup - 1);
}

bool hierarchy(sycl::queue& queue, int over) {
  const Counting values(queue);
  queue.submit([&](sycl::handler& handler) {
    int* const data = values.data;
    handler.parallel_for_work_group(sycl::range<1>{4}, sycl::range<1>{kGroup}, [=](sycl::group<1> group) {
      int tile[kGroup];
      sycl::private_memory<int> own(group);
      group.parallel_for_work_item([&](sycl::h_item<1> item) {
        tile[item.get_local_id(0)] = own(item) = data[item.get_global_id(0) + over];  //> oob-read
      });
      group.parallel_for_work_item([&](sycl::h_item<1> item) {
        data[item.get_global_id(0)] = own(item) + tile[kGroup - 1 - item.get_local_id(0)];
      });
    });
  });
  queue.wait();
  return values.data[5] == kGroup - 1;
}

bool reductions(sycl::queue& queue, int over) {
  const Counting values(queue), sum(queue, 1), bins(queue, 4);
  sycl::buffer<int> largest{sycl::range<1>{1}};
  const int* const data = values.data;
  queue.submit([&](sycl::handler& handler) {
    const sycl::property_list fresh{sycl::property::reduction::initialize_to_identity{}};
    handler.parallel_for(sycl::range<1>{kCount}, sycl::reduction(sum.data, sycl::plus<>()),
                         sycl::reduction(largest, handler, sycl::maximum<>(), fresh),
                         [=](sycl::id<1> i, auto& total, auto& most) {
                           const int value = data[i + over];  //> oob-read
                           total += value;
                           most.combine(value);
                         });
  });
  queue.parallel_for(kGroups, sycl::reduction(sycl::span<int, 4>{bins.data, 4}, sycl::plus<>()),
                     [=](sycl::nd_item<1> item, auto& counts) { counts[data[item.get_global_id(0)] % 4] += 1; });
  const auto either = [](int a, int b) { return a ^ b; };
  queue.parallel_for(sycl::range<1>{kCount - 1}, sycl::reduction(sum.data, either),
                     [=](sycl::id<1> i, auto& bits) { bits.combine(data[i]); });
  queue.wait();
  return *sum.data == (127 * 64 ^ 127) && sycl::host_accessor{largest}[0] == 127 && bins.data[3] == 3 + kCount / 4;
}

bool group_algorithms(sycl::queue& queue, int over) {
  const Counting values(queue), results(queue), scanned(queue);
  queue.parallel_for(kGroups, [=, data = values.data, out = results.data, scan = scanned.data](sycl::nd_item<1> item) {
    const auto group = item.get_group();
    const auto lanes = item.get_sub_group();
    const int i = item.get_global_id(0), start = i / kGroup * kGroup;
    const int* const first = data + start;
    int sum = sycl::joint_reduce(group, first, first + kGroup + over, sycl::plus<>());  //> oob-read
    sycl::joint_inclusive_scan(group, first, first + kGroup, scan + start, sycl::plus<>());
    sum += sycl::exclusive_scan_over_group(group, 1, sycl::plus<>()) + sycl::group_broadcast(group, i, 3);
    sum += sycl::permute_group_by_xor(lanes, data[i], 1) + sycl::any_of_group(lanes, i < 0);
    out[i] = sum + sycl::reduce_over_group(lanes, 1, sycl::plus<>()) - lanes.get_local_range()[0];
  });
  queue.wait();
  return results.data[2] == 496 + 2 + 3 + 3 && scanned.data[31] == 496;
}

struct Node {
  Node* next;
  char tag;
  int* values;
};

struct Span {
  int* begin;
  int* end;
};

bool pointers_in_structs(sycl::queue& queue, int over) {
  const Counting a(queue), b(queue), out(queue, 2);
  Node* const nodes = sycl::malloc_shared<Node>(2, queue);
  nodes[0] = {nodes + 1, 'a', a.data};
  nodes[1] = {nullptr, 'b', b.data};
  const struct {
    Span spans[2];
    int* from_one;
  } views{{{a.data, a.data + kCount}, {b.data, b.data + kCount}}, a.data - 1};
  queue.parallel_for(2, [=, sums = out.data](size_t which) {
    int sum = views.from_one[1] + views.spans[which].end[-1];
    for (const Node* node = nodes; node; node = node->next) sum += node->values[kCount - 1 + over];     //> oob-read
    for (const int* at = views.spans[which].end + over; at != views.spans[which].begin;) sum += *--at;  //> oob-read
    sums[which] = sum;
  });
  queue.wait();
  sycl::free(nodes, queue);
  return out.data[1] == 3 * 127 + 127 * 64;
}

experimental::device_global<int[4]> counters;

bool device_globals(sycl::queue& queue, int over) {
  int values[4] = {1, 2, 3, 4};
  queue.copy(values, counters).wait();
  for (int launch = 0; launch < 2; ++launch) {
    queue.parallel_for(sycl::nd_range<1>{4, 4}, [=](sycl::nd_item<1> item) {
      counters[item.get_global_id(0) + over] += 10;  //> oob-read oob-write
    });
  }
  queue.copy(counters, values).wait();
  return values[3] == 24;
}

struct Window {
  char step;
  int width;
  float weight;
};

constexpr sycl::specialization_id<Window> kWindow{Window{1, 1, 1}};
constexpr sycl::specialization_id<bool> kNegates{false};
constexpr short kTable[4] = {3, 5, 7, 9};

bool constants(sycl::queue& queue, int over) {
  const Counting values(queue), out(queue, 1);
  for (const int width : {2, 4}) {
    queue.submit([&](sycl::handler& handler) {
      handler.set_specialization_constant<kWindow>({2, width + over, 3});
      if (width == 4) handler.set_specialization_constant<kNegates>(true);
      handler.single_task([data = values.data, sum = out.data](sycl::kernel_handler kernel) {
        const Window window = kernel.get_specialization_constant<kWindow>();
        const int weight = kTable[data[window.width - 1]];  //> oob-read
        *sum += (kernel.get_specialization_constant<kNegates>() ? -1 : 1) * window.step * window.weight * weight;
      });
    });
  }
  queue.wait();
  return *out.data == 6 * 5 - 6 * 9;
}

bool atomics(sycl::queue& queue, int over) {
  const Counting bins(queue, 4);
  const Counting<float> total(queue, 1);
  queue.submit([&](sycl::handler& handler) {
    sycl::local_accessor<unsigned> own{4, handler};
    handler.parallel_for(kGroups, [=, counts = bins.data, sum = total.data](sycl::nd_item<1> item) {
      constexpr auto kRelaxed = sycl::memory_order::relaxed;
      const int lane = item.get_local_id(0);
      if (lane < 4) own[lane] = 0;
      sycl::group_barrier(item.get_group());
      ++sycl::atomic_ref<unsigned, kRelaxed, sycl::memory_scope::work_group>(own[lane % 4]);
      sycl::group_barrier(item.get_group());
      using Count = sycl::atomic_ref<int, kRelaxed, sycl::memory_scope::device>;
      if (lane < 4) Count(counts[lane + over]) += own[lane];                          //> oob-write
      sycl::atomic_ref<float, kRelaxed, sycl::memory_scope::device>(sum[over]) += 1;  //> oob-write
    });
  });
  queue.wait();
  return bins.data[3] == 3 + kCount / 4 && *total.data == kCount;
}

struct Record {
  char tag;
  double weights[5];
};

auto global(float* pointer) {
  return sycl::address_space_cast<sycl::access::address_space::global_space, sycl::access::decorated::no>(pointer);
}

bool vectors_and_copies(sycl::queue& queue, int over) {
  const Counting<float> values(queue, 12), out(queue, 12);
  Record* const records = sycl::malloc_device<Record>(8, queue);
  queue.parallel_for(4, [=, in = values.data, to = out.data](size_t i) {
    sycl::float3 three;
    three.load(i + over, global(in));  //> oob-read
    three = sycl::fma(three, three, sycl::float3(1));
    three.store(i, global(to));
    records[i].tag = 1;
    records[i].weights[2] = three.x();
  });
  queue.parallel_for(4, [=](size_t i) {
    records[4 + i + over] = records[i];  //> oob-write
  });
  queue.single_task([=, in = values.data, to = out.data] {
    std::memcpy(to, in + 6, (records[7].tag * 6 + over) * sizeof(float));  //> oob-read
  });
  queue.wait();
  sycl::free(records, queue);
  return out.data[0] == 6 && out.data[11] == 122;
}

bool output_and_libraries(sycl::queue& queue, int over) {
  const Counting<double> values(queue, 4);
  queue.submit([&](sycl::handler& handler) {
    sycl::stream text(1024, 128, handler);
    handler.parallel_for(sycl::range<1>{4}, [=, data = values.data](sycl::id<1> i) {
      double whole = 0;
      const double value = data[i + over];  //> oob-read
      assert(value >= 0);
      data[i] = std::modf(value + 0.5, &whole) + std::cbrt(value * value * value) + whole;
      if (i == 1) text << "value " << 1.5F << ' ' << i << sycl::endl;
      if (i == 2) experimental::printf("item %d of %s\n", 2, "four");
    });
  });
  queue.wait();
  return std::abs(values.data[2] - 4.5) < 1e-9;
}

bool races(sycl::queue& queue, int over) {
  const Counting out(queue);
  queue.submit([&](sycl::handler& handler) {
    sycl::local_accessor<int> tile{kGroup, handler};
    handler.parallel_for(kGroups, [=, data = out.data](sycl::nd_item<1> item) {
      const int lane = item.get_local_id(0), i = item.get_global_id(0);
      tile[lane] = i;  //> deep: data-race
      if (!over) sycl::group_barrier(item.get_group());
      data[i >> over] = tile[kGroup - 1 - lane] + i;  //> deep: data-race
    });
  });
  queue.wait();
  return out.data[3] == kGroup - 1;
}

bool unwritten(sycl::queue& queue, int over) {
  const Counting out(queue);
  int* const fresh = sycl::malloc_device<int>(kCount, queue);
  queue.fill(fresh, 1, kCount - over);
  queue.submit([&](sycl::handler& handler) {
    sycl::local_accessor<int> tile{kGroup, handler};
    handler.parallel_for(kGroups, [=, data = out.data](sycl::nd_item<1> item) {
      const int lane = item.get_local_id(0), i = item.get_global_id(0);
      if (lane >= over) tile[lane] = lane;
      sycl::group_barrier(item.get_group());
      data[i] += fresh[i];  //> deep: uninit-read
      sycl::group_barrier(item.get_group());
      data[i] += tile[kGroup - 1 - lane];  //> deep: uninit-read
    });
  });
  queue.wait();
  sycl::free(fresh, queue);
  return out.data[3] == kGroup;
}

int main(int /*count*/, char** arguments) {
  const std::map<std::string, bool (*)(sycl::queue&, int)> cases{
      {"accessors", accessors},
      {"sub_buffers", sub_buffers},
      {"local_tiles", local_tiles},
      {"hierarchy", hierarchy},
      {"reductions", reductions},
      {"group_algorithms", group_algorithms},
      {"pointers_in_structs", pointers_in_structs},
      {"device_globals", device_globals},
      {"constants", constants},
      {"atomics", atomics},
      {"vectors_and_copies", vectors_and_copies},
      {"output_and_libraries", output_and_libraries},
      {"races", races},
      {"unwritten", unwritten},
  };
  sycl::queue queue{sycl::property::queue::in_order{}};
  return cases.at(arguments[2])(queue, std::stoi(arguments[1])) ? 0 : 1;
}
