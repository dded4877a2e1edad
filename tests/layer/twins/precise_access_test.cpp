// Each form of access in precise mode. With `over` at 0 an access uses the last element that it may, or the first.

#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

/// For a kernel `k` whose pointers lead to 32 bytes each.
void expect_marks_in_body(const std::string& body) {
  const std::string source = "kernel void k(global int* g, constant int* c, local int* l, int over) {" + body + "}";
  expect_marked_findings(source, [&](Session& cl, int over) {
    cl.launch(with(cl.kernel("k", source.c_str()), cl.ints(8), cl.ints(8), Local{32}, over), {.local = 1});
  });
}

TEST(PreciseAccess, LoadsStoresAndUpdatesInEachAddressSpace) {
  expect_marks_in_body(R"(
    constant short table[3] = {1, 2, 3};
    local long tile[4];
    int own[5] = {0}, single = 0, x = 0;
    x += g[7 + over];      //> oob-read; kernel=k; arg_name=g; arg_index=0; offset=32; buffer_size=32; column=10
    x += g[-over];         //> oob-read; offset=-4; access_size=4; count=1; work_item=[0,0,0]; launch=1
    x += c[7 + over];      //> oob-read; arg_name=c; offset=32
    x += table[2 + over];  //> oob-read; offset=6; buffer_size=6; message~constant array table
    x += l[7 + over];      //> oob-read; arg_name=l; offset=32; buffer_size=32
    x += tile[3 + over];   //> oob-read; offset=32; access_size=8; message~local array tile
    x += own[4 + over];    //> oob-read; offset=20; buffer_size=20; message~private array own
    *(g + 7 + over) = x;   //> oob-write; arg_name=g; offset=32
    l[-over] = x;          //> oob-write; arg_name=l; offset=-4
    tile[-over] = x;       //> oob-write; offset=-8
    own[4 + over] = x;     //> oob-write; offset=20
    (&single)[over] = x;   //> oob-write; offset=4; message~private variable single
    g[7 + over] += x * 2;  //> oob-write; offset=32; count=1
    l[7 + over]++;         //> oob-write; offset=32
    --own[-over];          //> oob-write; offset=-4
    g[(long)over << 44] = 1;  //> oob-write; offset=70368744177664
    g[0] = sizeof g[100] + (&g[8 + over] - g);
  )");
}

TEST(PreciseAccess, LanesChosenAtRunTime) {
  expect_marks_in_body(R"(
    global int4* v = (global int4*)g;
    int4 own = 0;
    int i = 0;
    v[0][i++] += 1;
    g[8 * (i - 1)] = own[3 + over];  //> oob-read; offset=16; message~private variable own
    v[0][3 + over] = 1;              //> oob-write; arg_name=g; offset=16
  )");
}

TEST(PreciseAccess, AnSvmArgumentInTheMiddleOfAnElement) {
  const auto passing = [](size_t offset) {
    return run({.device = Device::pocl, .mode = Mode::precise}, [=](Session& cl) {
      cl.launch(with(cl.kernel("k", "kernel void k(global int2* v) { v->x = 1; }"),
                     Svm{static_cast<char*>(cl.svm(64)) + offset}));
      cl.finish();
    });
  };
  EXPECT_THAT(passing(8), IsClean());
  EXPECT_THAT(passing(4), HasOnlyError({{"kind", "misaligned-access"}, {"arg_name", "v"}, {"offset", 4}}));
}

TEST(PreciseAccess, Atomics) {
  expect_marks_in_body(R"(
    local uint counters[2];
    atomic_add(g + 7 + over, 1);           //> oob-write; arg_name=g; offset=32
    atomic_cmpxchg(&g[-over], 0, 1);       //> oob-write; arg_name=g; offset=-4
    atomic_xchg(&l[7 + over], 1);          //> oob-write; arg_name=l; offset=32
    atomic_inc(&counters[1 + over]);       //> oob-write; offset=8; message~counters
    atom_add((global long*)g + 3 + over, 1L);  //> oob-write; offset=32; access_size=8
  )");
}

TEST(PreciseAccess, VectorLoadsAndStores) {
  expect_marks_in_body(R"(
    float own[4] = {0};
    int4 v = vload4(1 + over, g);                 //> oob-read; offset=32; access_size=16
    v += vload4(1, c + over);                     //> oob-read; arg_name=c; offset=20
    v.xyz += vload3(1, g + 2 + over);             //> oob-read; offset=24; access_size=12
    vstore2(v.xy, 3 + over, l);                   //> oob-write; arg_name=l; offset=32; access_size=8
    vstore4(convert_float4(v), 0, own + over);    //> oob-write; offset=4; buffer_size=16
    float f = vload_half(15 + over, (global half*)g);      //> oob-read; offset=32; access_size=2
    float4 h = vload_half4(3 + over, (constant half*)c);   //> oob-read; offset=32; access_size=8
    h.xyz += vloada_half3(3 + over, (global half*)g);      //> oob-read; offset=32; access_size=6
    vstore_half_rtz(f, 15 + over, (local half*)l);         //> oob-write; offset=32; access_size=2
    vstore_half3(h.xyz, 4 + over, (global half*)g);        //> oob-write; offset=30; access_size=6
    ((global int4*)g)[1 + over].y = 1;                     //> oob-write; offset=32
  )");
}

TEST(PreciseAccess, AsyncCopiesOnBothSides) {
  expect_marks_in_body(R"(
    local int wide[16];
    event_t e = async_work_group_copy(wide, g, 8 + over, 0);      //> oob-read; arg_name=g; offset=32
    e = async_work_group_copy(l + 4 + over, g, 4, e);             //> oob-write; arg_name=l; offset=32
    wait_group_events(1, &e);
    e = async_work_group_strided_copy(g + 1, wide, 3, 3 + over, 0);  //> oob-write; arg_name=g; offset=36
    e = async_work_group_copy(wide + 16, g + 8, 0, e);
    wait_group_events(1, &e);
  )");
}

TEST(PreciseAccess, BuiltInsThatWriteThroughAPointer) {
  expect_marks_in_body(R"(
    float parts[2], x = g[0];
    float2 pairs[2];
    int signs[2];
    x += fract(x, parts + 1 + over);              //> oob-write; offset=8; message~parts
    x += modf(x, (global float*)g + 7 + over);    //> oob-write; arg_name=g; offset=32
    x += sincos((float2)x, &pairs[1 + over]).x;   //> oob-write; offset=16; access_size=8
    x += frexp(x, l + 7 + over);                  //> oob-write; arg_name=l; offset=32
    x += remquo(x, 2.0f, &signs[-over]);          //> oob-write; offset=-4
    x += lgamma_r(x, &signs[1 + over]);           //> oob-write; offset=8
    g[0] = x;
  )");
}

TEST(PreciseAccess, MisalignedAddresses) {
  expect_marks_in_body(R"(
    typedef struct __attribute__((packed)) { char tag; int value; } Packed;
    int x = *(global int*)((global char*)g + 4 + over);  //> misaligned-access; offset=5; message~multiple of 4
    *(global int4*)(g + over) = x;                       //> misaligned-access; offset=4; message~multiple of 16
    x += *(local short*)((local char*)l + over);         //> misaligned-access; arg_name=l; offset=1
    vstore4(x, 0, g + 1);
    ((global Packed*)g)[1].value = x;
  )");
}

TEST(PreciseAccess, FlagsOfBuffers) {
  static constexpr const char* kSource = R"(
    kernel void k(global int* input, global int* output, int over) {
      output[0] = input[0];
      if (over) input[1] = 1;          //> readonly-write; severity=error; arg_name=input; offset=4
      if (over) atomic_inc(input);     //> readonly-write; offset=0
      if (over) output[0] = output[2];  //> writeonly-read; severity=warning; arg_name=output; offset=8
      if (over) output[3] += 1;        //> writeonly-read; offset=12
    })";
  expect_marked_findings(kSource, [](Session& cl, int over) {
    cl.launch(with(cl.kernel("k", kSource), cl.buffer(16, CL_MEM_READ_ONLY), cl.buffer(16, CL_MEM_WRITE_ONLY), over));
  });
}

TEST(PreciseAccess, ImagesWhereTheResultIsUndefined) {
  static constexpr const char* kSource = R"(
    constant sampler_t bare = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    constant sampler_t clamps = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    kernel void k(read_only image2d_t from, write_only image2d_t to, sampler_t scaled, sampler_t safe, int over) {
      float4 p = read_imagef(from, (int2)(3 + over, 1));      //> oob-read; arg_name=from; message~pixel (4,1,0)
      p += read_imagef(from, bare, (int2)(0, -over));         //> oob-read; message~pixel (0,-1,0)
      p += read_imagef(from, scaled, (float2)(0.9f + over, 0));  //> oob-read; message~pixel (7,0,0)
      p += read_imagef(from, clamps, (int2)(100, 100));
      p += read_imagef(from, safe, (int2)(-100, 100));
      write_imagef(to, (int2)(3, 1 + over), p);               //> oob-write; arg_name=to; message~pixel (3,2,0)
    })";
  expect_marked_findings(kSource, [](Session& cl, int over) {
    cl.need(CL_DEVICE_IMAGE_SUPPORT, CL_TRUE);
    const auto image = [&] {
      const cl_image_format format{CL_RGBA, CL_FLOAT};
      const cl_image_desc shape{.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 2};
      return cl.image(format, shape, CL_MEM_READ_WRITE);
    };
    const auto sampler = [&](cl_bool normalised, cl_addressing_mode mode) {
      return cl.own(make(clCreateSampler, cl.context, normalised, mode, CL_FILTER_NEAREST), clReleaseSampler);
    };
    cl.launch(with(cl.kernel("k", kSource), image(), image(), sampler(CL_TRUE, CL_ADDRESS_NONE),
                   sampler(CL_FALSE, CL_ADDRESS_CLAMP), over));
  });
}

}  // namespace
}  // namespace clsan::testing
