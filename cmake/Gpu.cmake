# Finding the GPU toolkits, and compiling one source with either.
#
# We call nvcc and hipcc ourselves: CMake's HIP language fails on Debian's layout, and a project that embeds us should
# not find languages enabled that it did not ask for. Neither may fuse a multiplication and an addition: exact sums rely
# on each being rounded.

set(FUNDAL_GPU_BACKENDS "")

if(FUNDAL_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
  set(cuda_usable TRUE)
endif()
fundal_decide(CUDA "${cuda_usable}" "the CUDA Toolkit, 12 or later")

if(FUNDAL_HAS_CUDA)
  # V100, T4, A100 (whose code also runs on A10, A40, L4 and L40), H100, B200, RTX 50, and PTX for later ones.
  set(architectures 75-real 80-real 90)
  if(CUDAToolkit_VERSION VERSION_LESS 13)
    list(PREPEND architectures 70-real)
  endif()
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND architectures 100-real 120-real)
  endif()
  if(CMAKE_CUDA_ARCHITECTURES AND PROJECT_IS_TOP_LEVEL)
    set(architectures ${CMAKE_CUDA_ARCHITECTURES})
  elseif(NOT "$ENV{CUDAARCHS}" STREQUAL "")
    set(architectures $ENV{CUDAARCHS})
  endif()
  set(FUNDAL_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "As in CMAKE_CUDA_ARCHITECTURES")

  set(fundal_cuda_command ${CMAKE_CXX_COMPILER_LAUNCHER} ${CUDAToolkit_NVCC_EXECUTABLE} -x cu -fmad=false -Xcompiler=-fPIC
                          --expt-relaxed-constexpr -lineinfo)
  if(NOT CMAKE_CUDA_HOST_COMPILER AND NOT "$ENV{CUDAHOSTCXX}" STREQUAL "")
    set(CMAKE_CUDA_HOST_COMPILER $ENV{CUDAHOSTCXX} CACHE FILEPATH "The C++ compiler that nvcc uses")
  endif()
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND fundal_cuda_command -ccbin ${CMAKE_CUDA_HOST_COMPILER})
  endif()
  if(FUNDAL_STRICT)
    list(APPEND fundal_cuda_command -Werror=all-warnings -Xcompiler=-Wall,-Wextra,-Werror)
  endif()
  foreach(architecture IN LISTS FUNDAL_CUDA_ARCHITECTURES)
    if(NOT architecture MATCHES "^([0-9]+[a-z]?)(-real|-virtual)?$")
      list(APPEND fundal_cuda_command -arch=${architecture}) # native, all or all-major
      continue()
    endif()
    if(NOT "${CMAKE_MATCH_2}" STREQUAL -virtual)
      list(APPEND fundal_cuda_command -gencode=arch=compute_${CMAKE_MATCH_1},code=sm_${CMAKE_MATCH_1})
    endif()
    if(NOT "${CMAKE_MATCH_2}" STREQUAL -real)
      list(APPEND fundal_cuda_command -gencode=arch=compute_${CMAKE_MATCH_1},code=compute_${CMAKE_MATCH_1})
    endif()
  endforeach()
  set(fundal_cuda_architectures ${FUNDAL_CUDA_ARCHITECTURES})
  set(fundal_cuda_runtime CUDA::cudart_static)
  list(APPEND FUNDAL_GPU_BACKENDS cuda)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/Hip.cmake)

# Compiles kernel sources with a back end's compiler, and links them and its runtime into a target.
function(fundal_gpu_sources target backend)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source STEM stem)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}.${stem}.o)
    add_custom_command(
      OUTPUT ${object}
      COMMAND ${fundal_${backend}_command} -std=c++20 -O3 -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/lib
              -MD -MF ${object}.d -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object}
      DEPENDS ${source}
      DEPFILE ${object}.d
      COMMENT "Building ${source} for ${backend}"
      VERBATIM)
    target_sources(${target} PRIVATE ${object})
  endforeach()
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(${target} PRIVATE ${fundal_${backend}_runtime} ${CMAKE_DL_LIBS})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL MODULE_LIBRARY)
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endfunction()
