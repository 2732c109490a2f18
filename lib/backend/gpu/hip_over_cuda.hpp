// HIP 5's headers for NVIDIA GPUs still name texture references, which CUDA 12 dropped. We use none of them.
#pragma once

#include <cuda_runtime.h>

template <class Element, int kDimensions, cudaTextureReadMode kMode>
struct texture;

#define cudaBindTexture(...) cudaErrorNotSupported
#define cudaBindTexture2D(...) cudaErrorNotSupported
#define cudaBindTextureToArray(...) cudaErrorNotSupported
#define cudaUnbindTexture(...) cudaErrorNotSupported
#define cudaGetTextureAlignmentOffset(...) cudaErrorNotSupported
