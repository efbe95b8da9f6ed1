// Entering a device, and putting CUDA's errors into words.

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <string>

#include "cuda/kernels/launches.hpp"

namespace bundled::cuda {
namespace {

std::string VersionText(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

[[noreturn]] void RefuseDriver() {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  const std::string needed = "CUDA " + VersionText(CUDART_VERSION);
  if (driver == 0)
    throw Unsupported("no NVIDIA driver was found (libcuda.so.1); install one for " + needed + " or later");
  throw Unsupported("the NVIDIA driver is for CUDA " + VersionText(driver) +
                    ", but this library was built with " + needed +
                    "; upgrade the driver, or build lazyplug with an older nvcc");
}

[[noreturn]] void RefuseGpu(int id) {
  cudaDeviceProp gpu{};
  cudaGetDeviceProperties(&gpu, id);
  const std::string capability = std::to_string(gpu.major) + std::to_string(gpu.minor);
  throw Unsupported("this library has no code for cuda:" + std::to_string(id) + " (" + gpu.name + ", sm_" +
                    capability + "); " +
                    (gpu.major < 8 ? "it needs sm_80 or later, so move the tensors to the CPU"
                                   : "build lazyplug with -DCMAKE_CUDA_ARCHITECTURES=" + capability));
}

void Check(cudaError_t error, int id) {
  if (error == cudaSuccess) return;
  cudaGetLastError();  // or the next call would find it
  const std::string device = "cuda:" + std::to_string(id);
  switch (error) {
    case cudaErrorStubLibrary:
    case cudaErrorInsufficientDriver:
    case cudaErrorUnsupportedPtxVersion:
    case cudaErrorCallRequiresNewerDriver:
      RefuseDriver();
    case cudaErrorNoKernelImageForDevice:
      RefuseGpu(id);
    case cudaErrorNoDevice:
    case cudaErrorInvalidDevice:
      throw Unsupported("there is no GPU " + device + "; check the tensors' device and CUDA_VISIBLE_DEVICES");
    case cudaErrorInitializationError:
      throw Unsupported(
          "CUDA cannot start, as in a child that was forked after its parent used CUDA; spawn it instead");
    default:
      throw std::runtime_error(device + " reports " + cudaGetErrorName(error) + ": " +
                               cudaGetErrorString(error));
  }
}

// cudaSetDevice could not restore "none": it would make a context on the first GPU, of hundreds of megabytes.
// Use it once the runtime has loaded the driver.
struct Contexts {
  static const Contexts& OfDriver() {
    static const Contexts contexts;
    return contexts;
  }

  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  int (*get)(void**) = reinterpret_cast<int (*)(void**)>(dlsym(driver, "cuCtxGetCurrent"));
  int (*set)(void*) = reinterpret_cast<int (*)(void*)>(dlsym(driver, "cuCtxSetCurrent"));
};

}  // namespace

CurrentDevice::CurrentDevice(int id) : id_(id) {
  int current = 0;
  Check(cudaGetDevice(&current), id);
  Contexts::OfDriver().get(&outer_context_);
  if (current != id) Check(cudaSetDevice(id), id);
}

CurrentDevice::~CurrentDevice() { Contexts::OfDriver().set(outer_context_); }

void CurrentDevice::CheckLaunches() const { Check(cudaGetLastError(), id_); }

void CopyBytes(void* stream, const void* from, size_t count, void* to) {
  cudaMemcpyAsync(to, from, count, cudaMemcpyDeviceToDevice, static_cast<cudaStream_t>(stream));
}

}  // namespace bundled::cuda
