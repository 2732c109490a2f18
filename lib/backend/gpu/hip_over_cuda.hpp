// What HIP 5's headers for NVIDIA GPUs need to serve with CUDA 12.
#pragma once

#include <cuda_runtime.h>
#include <hip/hip_version.h>

#if HIP_VERSION_MAJOR < 6
#define hipThreadExchangeStreamCaptureMode cudaThreadExchangeStreamCaptureMode

// They declare these for nvcc alone, in just this way.
#ifndef __CUDACC__
#define hipStreamIsCapturing(...) hipCUDAErrorTohipError(cudaStreamIsCapturing(__VA_ARGS__))
#define hipStreamGetCaptureInfo_v2(...) hipCUDAErrorTohipError(cudaStreamGetCaptureInfo_v2(__VA_ARGS__))
#define hipStreamBeginCapture(...) hipCUDAErrorTohipError(cudaStreamBeginCapture(__VA_ARGS__))
#define hipStreamEndCapture(...) hipCUDAErrorTohipError(cudaStreamEndCapture(__VA_ARGS__))
#define hipGraphInstantiateWithFlags(...) hipCUDAErrorTohipError(cudaGraphInstantiateWithFlags(__VA_ARGS__))
#define hipGraphLaunch(...) hipCUDAErrorTohipError(cudaGraphLaunch(__VA_ARGS__))
#define hipGraphDestroy(...) hipCUDAErrorTohipError(cudaGraphDestroy(__VA_ARGS__))
#define hipGraphExecDestroy(...) hipCUDAErrorTohipError(cudaGraphExecDestroy(__VA_ARGS__))
#endif

// They still name texture references, which CUDA 12 dropped. We use none.
template <class Element, int kDimensions, cudaTextureReadMode kMode>
struct texture;

#define cudaBindTexture(...) cudaErrorNotSupported
#define cudaBindTexture2D(...) cudaErrorNotSupported
#define cudaBindTextureToArray(...) cudaErrorNotSupported
#define cudaUnbindTexture(...) cudaErrorNotSupported
#define cudaGetTextureAlignmentOffset(...) cudaErrorNotSupported
#endif
