/* Macros that let one loop run under OpenACC (DEV_OAC), OpenMP offload (DEV_OMP) or OpenMP on the CPU (neither).
   Put DEVICEVAR(a) on the loop's !$acc line, and OMPLOOP and DEVICEPTR(a) on its !$omp line. */
#ifndef FUNDAL_FORTRAN_H
#define FUNDAL_FORTRAN_H

#if defined(DEV_OAC)
#define DEVMODULE openacc
/* gfortran rejects deviceptr on pointer arrays. With it, the library makes its arrays present instead. */
#if defined(COMPILER_GNU) || (!defined(COMPILER_NVF) && defined(__GFORTRAN__))
#define DEVICEVAR present
#else
#define DEVICEVAR deviceptr
#endif

#elif defined(DEV_OMP)
#define DEVMODULE omp_lib
#if defined(COMPILER_NVF) || defined(__NVCOMPILER)
#define DEVICEPTR is_device_ptr
#else
#define DEVICEPTR has_device_addr
#endif
#define OMPLOOP target teams distribute parallel do

#else
#define DEVMODULE omp_lib
#define DEVICEVAR shared
#define DEVICEPTR shared
#define OMPLOOP parallel do
#endif

#endif
