// The kernels of kernels.cl in CUDA, to time with and without compute-sanitizer. Prints microseconds for each launch.

#include <chrono>
#include <cstdio>
#include <random>
#include <vector>

template <auto Kernel, typename... Arguments>
__global__ void run(Arguments... arguments) {
  Kernel(arguments...);
}

#define kernel __device__
#define global
#define local __shared__
#define barrier(fence) __syncthreads()
#define get_local_id(d) ((d) ? threadIdx.y : threadIdx.x)
#define get_global_id(d) (size_t((d) ? blockIdx.y * blockDim.y : blockIdx.x * blockDim.x) + get_local_id(d))
#define TILE 16
#include "kernels.cl"

template <typename Launch>
void measure(const char* name, int launches, Launch launch) {
  launch();
  cudaDeviceSynchronize();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < launches; ++i) launch();
  const char* status = cudaGetErrorName(cudaDeviceSynchronize());
  const std::chrono::duration<double, std::micro> all = std::chrono::steady_clock::now() - start;
  std::printf("%-16s %10.2f %s\n", name, all.count() / launches, status);
}

int main() {
  constexpr size_t kCount = size_t{64} << 20;
  float* floats[3];
  for (float*& each : floats) {
    cudaMalloc(&each, kCount * sizeof(float));
    cudaMemset(each, 0, kCount * sizeof(float));
  }
  std::vector<uint> order(kCount / 2);
  std::mt19937 random;
  for (uint& index : order) index = random() % order.size();
  uint* indices = nullptr;
  cudaMalloc(&indices, order.size() * sizeof(uint));
  cudaMemcpy(indices, order.data(), order.size() * sizeof(uint), cudaMemcpyHostToDevice);

  measure("axpy", 10, [&] { run<axpy><<<kCount / 256, 256>>>(floats[0], floats[1], 0.5F); });
  measure("gather", 10, [&] { run<gather><<<kCount / 512, 256>>>(floats[0], floats[1], indices); });
  measure("matmul_tiled", 10,
          [&] { run<matmul><<<dim3(64, 64), dim3(TILE, TILE)>>>(floats[0], floats[1], floats[2], 1024); });
  measure("tiny_repeated", 2000, [&] { run<increment><<<1, 256>>>(indices); });
}
