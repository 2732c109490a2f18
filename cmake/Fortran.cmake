# Finding a Fortran compiler, fypp and the compiler's offload flags.

if(FUNDAL_FORTRAN)
  include(CheckLanguage)
  check_language(Fortran)
  find_program(FUNDAL_FYPP fypp)
endif()
if(CMAKE_Fortran_COMPILER AND FUNDAL_FYPP)
  set(fortran_usable TRUE)
endif()
fundal_decide(FORTRAN "${fortran_usable}" "a Fortran compiler and fypp")
if(NOT CMAKE_Fortran_COMPILER)
  # Look again next time: the user may have installed one.
  unset(CMAKE_Fortran_COMPILER CACHE)
endif()

if(NOT FUNDAL_HAS_FORTRAN)
  return()
endif()
enable_language(Fortran)

# Modules of one compiler are no use to another, so each has a folder of its own.
set(FUNDAL_FORTRAN_DIR ${CMAKE_INSTALL_LIBDIR}/fundal/${CMAKE_Fortran_COMPILER_ID})

include(CheckSourceCompiles)
include(CMakePushCheckState)

# The flags of the layer itself.
set(fundal_layer_flags "")
if(CMAKE_Fortran_COMPILER_ID STREQUAL LLVMFlang AND CMAKE_Fortran_COMPILER_VERSION VERSION_LESS 20)
  set(fundal_layer_flags -mmlir -allow-assumed-rank)
endif()

if(FUNDAL_PLAIN_FORTRAN STREQUAL AUTO)
  cmake_push_check_state(RESET)
  list(JOIN fundal_layer_flags " " CMAKE_REQUIRED_FLAGS)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/assumed_rank_probe.f90 probe)
  check_source_compiles(Fortran "${probe}" FUNDAL_ASSUMED_RANK_WORKS SRC_EXT f90)
  cmake_pop_check_state()
  if(NOT FUNDAL_ASSUMED_RANK_WORKS)
    set(FUNDAL_HAS_PLAIN_FORTRAN TRUE)
  endif()
else()
  set(FUNDAL_HAS_PLAIN_FORTRAN ${FUNDAL_PLAIN_FORTRAN})
endif()

if(CMAKE_Fortran_COMPILER_ID MATCHES "GNU|LLVMFlang")
  set(fundal_wide_flags -fdefault-integer-8)
elseif(CMAKE_Fortran_COMPILER_ID STREQUAL Cray)
  set(fundal_wide_flags -sinteger64)
else()
  set(fundal_wide_flags -i8)
endif()
if(FUNDAL_WIDE_INTEGERS)
  list(APPEND fundal_layer_flags ${fundal_wide_flags})
endif()

# Macros lengthen directive lines beyond any limit.
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  set(openmp -fopenmp -ffree-line-length-none)
  set(openacc -fopenacc -ffree-line-length-none)

  # gfortran's default PTX is older than recent drivers and toolkits accept.
  # Two reductions in one loop need libatomic there.
  set(nvptx -foffload=nvptx-none -foffload-options=nvptx-none=-misa=sm_80 -foffload-options=-lm
            -foffload-options=-latomic -fcf-protection=none -fno-stack-protector)
  set(offload -foffload=disable)
  if(NOT FUNDAL_SANITIZE)
    cmake_push_check_state(RESET)
    list(JOIN nvptx " " CMAKE_REQUIRED_FLAGS)
    string(APPEND CMAKE_REQUIRED_FLAGS " -fopenmp")
    check_source_compiles(Fortran "integer :: i\n!$omp target map(i)\ni = 1\n!$omp end target\nend" FUNDAL_NVPTX_WORKS
                          SRC_EXT f90)
    cmake_pop_check_state()
  endif()
  if(FUNDAL_NVPTX_WORKS)
    set(offload ${nvptx})
    # GCC's table of offloaded loops is relocated in a read-only section. -no-pie would hide that too, but undoes -shared.
    set(fundal_offload_link_flags -Wl,-z,notext)
  else()
    unset(FUNDAL_NVPTX_WORKS CACHE)
  endif()
  list(APPEND openmp ${offload})
  list(APPEND openacc ${offload})
elseif(CMAKE_Fortran_COMPILER_ID STREQUAL NVHPC)
  set(openmp -mp=gpu)
  set(openacc -acc=gpu,host) # without "host", loops could not follow the host back end
elseif(CMAKE_Fortran_COMPILER_ID STREQUAL Cray)
  # These offload to the GPU of the craype-accel module that is loaded.
  set(openmp -homp)
  set(openacc -hacc)
else()
  # No offloading that we know how to ask for: loops run on the CPU unless the two settings below say more.
  set(openmp "")
  set(openacc "")
endif()
set(FUNDAL_OPENMP_FLAGS "" CACHE STRING "OpenMP offload flags, in place of the detected ones")
set(FUNDAL_OPENACC_FLAGS "" CACHE STRING "OpenACC flags, in place of the detected ones")
foreach(model IN ITEMS openmp openacc)
  string(TOUPPER ${model} upper)
  set(fundal_${model}_flags ${${model}})
  if(FUNDAL_${upper}_FLAGS)
    separate_arguments(fundal_${model}_flags UNIX_COMMAND "${FUNDAL_${upper}_FLAGS}")
  endif()
endforeach()
