// A compiler that gets kernels with barriers wrong.

#include "driver.h"
#include "settings.h"

namespace clsan::mock {
namespace {

constexpr const char* kWithoutBarriers =
    "#undef barrier\n#define barrier(...)\n#undef work_group_barrier\n#define work_group_barrier(...)\n";

cl_program create_program(cl_context context, cl_uint count, const char** strings, const size_t* lengths,
                          cl_int* status) {
  std::string source;
  for (cl_uint index = 0; index < count; ++index) {
    source.append(strings[index], lengths && lengths[index] != 0 ? lengths[index] : std::strlen(strings[index]));
  }
  if (source.find(settings().word_that_drops_barriers) != std::string::npos) source.insert(0, kWithoutBarriers);
  const char* text = source.c_str();
  return pocl().clCreateProgramWithSource(context, 1, &text, nullptr, status);
}

}  // namespace

void patch_miscompilation(cl_icd_dispatch& table) {
  if (!settings().word_that_drops_barriers.empty()) table.clCreateProgramWithSource = create_program;
}

}  // namespace clsan::mock
