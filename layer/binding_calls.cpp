// The functions of clsan.h for language bindings and test runners.

#include <fcntl.h>

#include "checks/host_arrays/check.h"
#include "checks/host_data/array_type.h"
#include "layer/calls.h"
#include "layer/process.h"
#include "report/dismissal.h"
#include "shadow/objects.h"
#include "shadow/tolerated_views.h"

using namespace clsan;
using layer::BadCall;

extern "C" [[gnu::visibility("default")]] int clsan_set_element_type(const void* kernel, unsigned index,
                                                                     const char* type) {
  return layer::answer_call(__func__, [&] {
    if (!layer::has_started()) return 0;
    const auto record = std::static_pointer_cast<shadow::Kernel>(shadow::look_up(shadow::ObjectType::kernel, kernel));
    if (!record || !record->alive()) throw BadCall{"it was given no live cl_kernel that clsan knows"};
    if (index >= record->arguments->list.size()) throw BadCall{"the kernel has no such argument"};
    const auto number = shadow::Number::named(type ? type : "");
    if (!number) throw BadCall{"it was given no scalar or vector type of OpenCL C"};
    if (record->arguments->list[index].memory()) host_data::note_array_type(*record, index, *number);
    return 1;
  });
}

extern "C" [[gnu::visibility("default")]] int clsan_set_host_array(const void* pointer, size_t size) {
  host_arrays::set_array(pointer, pointer ? size : 0);
  return 1;
}

extern "C" [[gnu::visibility("default")]] int clsan_tolerate_views() {
  shadow::tolerate_views();
  return 1;
}

extern "C" [[gnu::visibility("default")]] int clsan_dismiss(size_t number) {
  return layer::answer_call(__func__, [&] {
    if (!report::dismiss(number)) throw BadCall{"there is no report with that number"};
    return 1;
  });
}

extern "C" [[gnu::visibility("default")]] int clsan_hold_text(int descriptor) {
  return layer::answer_call(__func__, [&] {
    if (fcntl(descriptor, F_GETFD) < 0) throw BadCall{"its descriptor is not open"};
    report::hold_text(descriptor);
    return 1;
  });
}
