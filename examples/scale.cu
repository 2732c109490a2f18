// A program's own kernel, launched on a stream that it is handed.
__global__ void scale_kernel(double* x, int n, double factor) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) x[i] *= factor;
}

extern "C" void launch_scale(double* x, int n, double factor, void* stream) {
  scale_kernel<<<(n + 255) / 256, 256, 0, static_cast<cudaStream_t>(stream)>>>(x, n, factor);
}
