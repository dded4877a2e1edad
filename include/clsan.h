/* Calls that a program can make to clsan, the OpenCL sanitizer. The manual's page is docs/calls.md.
 *
 * This header is all that a C99 or C++ program needs, and there is nothing to link. Without clsan every call does
 * nothing and returns 0. So does a call that the running clsan is too old to have. A wrong call changes nothing,
 * returns 0 and draws the note `bad-call`. Any thread may make any call, also before the first call to OpenCL.
 *
 * Other languages load libclsan.so by its path, and find each function there under the same name and with the same
 * type. Loading it starts nothing: clsan reads CLSAN_OPTIONS when the ICD loader attaches it. In Python:
 *
 *     layer = ctypes.CDLL(path)    # the path that is in OPENCL_LAYERS
 *     layer.clsan_begin_scope(b"first test")
 *
 * Names that begin with clsan_detail_ or CLSAN_DETAIL_ may change. The others stay as they are. */
#ifndef CLSAN_H
#define CLSAN_H

#include <stddef.h>
#include <string.h>

/* A report is a finding or a note. These flags tell its sort, and can be combined with `|`. */
enum {
  CLSAN_ERROR = 1,
  CLSAN_WARNING = 2,
  CLSAN_NOTE = 4,
  CLSAN_EXPECTED = 8, /* A finding that clsan_expect covers. It has no other flag. */
  CLSAN_FAILURE = 16, /* Comes with another flag, if the report fails the run: an error, or more under --strict. */
  CLSAN_ANY = 0x7fff
};

/* The forms in which a report can be fetched. */
enum {
  CLSAN_TEXT = 0, /* The lines that clsan prints, without colour. */
  CLSAN_JSON = 1  /* The record of the JSON log, with its newline. */
};

/* As a size: up to the end of the buffer or SVM allocation. */
#define CLSAN_TO_END (~(size_t)0)

#if defined(CLSAN_DETAIL_LAYER)
#define CLSAN_DETAIL_CALL(type, name, parameters, arguments) \
  extern "C" [[gnu::visibility("default")]] type name parameters
#elif defined(__linux__) && defined(__GNUC__)
#pragma GCC system_header

/* These are weak, so that an older glibc needs no -ldl. The ICD loader brings that library. */
static void* clsan_detail_dlopen(const char*, int) __attribute__((weakref("dlopen")));
static void* clsan_detail_dlsym(void*, const char*) __attribute__((weakref("dlsym")));
static char* clsan_detail_dlerror(void) __attribute__((weakref("dlerror")));
static char* clsan_detail_getenv(const char*) __attribute__((weakref("secure_getenv")));

/* The function of that name in the layer that OPENCL_LAYERS lists, which the ICD loader may not have loaded yet. */
static __inline__ void* clsan_detail_find(const char* name) {
  const char* entry = clsan_detail_getenv ? clsan_detail_getenv("OPENCL_LAYERS") : NULL;
  void* function = NULL;
  if (!clsan_detail_dlopen || !clsan_detail_dlsym || !clsan_detail_dlerror) return NULL;
  while (entry && *entry && !function) {
    const size_t length = strcspn(entry, ":");
    char path[4096];
    if (length < sizeof path) {
      const char* slash;
      memcpy(path, entry, length);
      path[length] = '\0';
      slash = strrchr(path, '/');
      if (strstr(slash ? slash : path, "clsan")) {
        void* layer = clsan_detail_dlopen(path, 1 /* RTLD_LAZY */);
        function = layer ? clsan_detail_dlsym(layer, name) : NULL;
        if (!function) clsan_detail_dlerror();
      }
    }
    entry += length + (entry[length] == ':');
  }
  return function;
}

/* Each function is looked up once. `found` points to itself until then. */
#define CLSAN_DETAIL_CALL(type, name, parameters, arguments)   \
  static __inline__ type name parameters {                     \
    static void* found = &found;                               \
    void* address = __atomic_load_n(&found, __ATOMIC_ACQUIRE); \
    type(*function) parameters;                                \
    if (address == &found) {                                   \
      address = clsan_detail_find(#name);                      \
      __atomic_store_n(&found, address, __ATOMIC_RELEASE);     \
    }                                                          \
    memcpy(&function, &address, sizeof function);              \
    return function ? function arguments : 0;                  \
  }                                                            \
  struct clsan_detail_semicolon
#else
#define CLSAN_DETAIL_CALL(type, name, parameters, arguments) \
  static inline type name parameters { return 0; }           \
  struct clsan_detail_semicolon
#endif

/* Each line below reads: the result's type, the function's name, its parameters. Unless its comment says otherwise, a
 * function that returns an int gives 1 if it did its work. */

/* ---- Reports ---- */

/* Whether the program runs under clsan. */
CLSAN_DETAIL_CALL(int, clsan_is_active, (void), ());

/* Whether the ICD loader has attached clsan, which it does in the first call to OpenCL. If this is 0 after such a call,
 * nothing is being checked. */
CLSAN_DETAIL_CALL(int, clsan_is_attached, (void), ());

/* Waits for the kernels that have been enqueued, and reports what they did wrong. It does not wait for one that an
 * unset user event may hold back, nor for any in a callback, and then returns 0. It orders none of the program's
 * commands, so a missing clFinish is still found. */
CLSAN_DETAIL_CALL(int, clsan_wait, (void), ());

/* How many reports so far have one of the flags. It does not wait. Reports are numbered from 0, so
 * clsan_count(CLSAN_ANY) is the number of the next one. Repeats and suppressed findings are no reports. */
CLSAN_DETAIL_CALL(size_t, clsan_count, (int flags), (flags));

/* The flags of a report, or 0 if there is none with that number. */
CLSAN_DETAIL_CALL(int, clsan_report_flags, (size_t number), (number));

/* Copies a report as snprintf would: at most `size` bytes, with a final zero. Returns its whole length without that
 * zero, or 0 if there is no such report. Only the latest 64 MiB of reports are kept. The text is UTF-8. */
CLSAN_DETAIL_CALL(size_t, clsan_get_report, (size_t number, int form, char* text, size_t size),
                  (number, form, text, size));

/* For a program that shows reports itself. Later ones stay off standard error until the process ends, apart from hangs
 * and device faults. The logs in files get them as ever. `descriptor` is the standard error to use, which is 2 unless
 * the program captures that. */
CLSAN_DETAIL_CALL(int, clsan_hold_text, (int descriptor), (descriptor));

/* The program has dealt with this report, as by failing a test. It no longer changes the exit status, and if its text
 * is held, that is dropped. Its flags stay, and so does its record in the JSON log. */
CLSAN_DETAIL_CALL(int, clsan_dismiss, (size_t number), (number));

/* ---- Scopes ---- */

/* Waits as clsan_wait does, and begins a scope, such as one test, inside the current one. Scopes belong to the process,
 * not to a thread. A finding belongs to the scope in which its command was enqueued, and merges only with others of
 * that run of that scope. Its JSON record has `scope`, which joins the names from the outermost with " > ", and
 * `scope_id`, which is the number that this call returns. Those count from 1. */
CLSAN_DETAIL_CALL(size_t, clsan_begin_scope, (const char* name), (name));

/* Waits as clsan_wait does, and ends the innermost scope. */
CLSAN_DETAIL_CALL(int, clsan_end_scope, (void), ());

/* From now on, findings of this kind in the current scope, and in scopes inside it, are expected. `kind` is an id such
 * as "oob-write", or NULL for every kind. An expected finding does not fail the run, and the logs count it as
 * suppressed. It can still be counted and fetched, with the flag CLSAN_EXPECTED. */
CLSAN_DETAIL_CALL(int, clsan_expect, (const char* kind), (kind));

/* ---- Memory ----
 *
 * `memory` is the cl_mem of a buffer or a sub-buffer, or a pointer into an SVM or USM allocation. An offset counts
 * bytes from there. A call applies to the commands that are enqueued after it, and never waits. */

/* Gives reports a name for the memory. For a pointer into a live range, it names that range. NULL removes the name. */
CLSAN_DETAIL_CALL(int, clsan_name_memory, (const void* memory, const char* name), (memory, name));

/* A pool has handed out this range of a block. Any live range that it overlaps ends. If this is the first mark of the
 * block, the rest of the block is free. */
CLSAN_DETAIL_CALL(int, clsan_mark_live, (const void* memory, size_t offset, size_t size), (memory, offset, size));

/* The range has gone back to its pool, and commands must not use it. */
CLSAN_DETAIL_CALL(int, clsan_mark_free, (const void* memory, size_t offset, size_t size), (memory, offset, size));

/* What the range holds has no meaning, as when a pool hands it out again. Deep mode reports a read before a write. */
CLSAN_DETAIL_CALL(int, clsan_mark_unwritten, (const void* memory, size_t offset, size_t size), (memory, offset, size));

/* The cl_kernel may use only this range through the argument, whose buffer or SVM pointer has just been set. The offset
 * counts from there, and may be negative for a pointer. The view lasts until the argument is set again. */
CLSAN_DETAIL_CALL(int, clsan_set_view, (const void* kernel, unsigned index, ptrdiff_t offset, size_t size),
                  (kernel, index, offset, size));

/* ---- Arrays, for language bindings ---- */

/* For a binding that infers views from slices, which a correct kernel may leave, as a stencil does. From now on,
 * leaving only a view is a warning, and a launch that has a view performs all its bad accesses. */
CLSAN_DETAIL_CALL(int, clsan_tolerate_views, (void), ());

/* The memory that the argument has just been set to holds elements of this type of OpenCL C, such as "double". */
CLSAN_DETAIL_CALL(int, clsan_set_element_type, (const void* kernel, unsigned index, const char* type),
                  (kernel, index, type));

/* The array in host memory that this thread's next transfers use has this many bytes. NULL ends that. */
CLSAN_DETAIL_CALL(int, clsan_set_host_array, (const void* pointer, size_t size), (pointer, size));

#undef CLSAN_DETAIL_CALL
#endif
