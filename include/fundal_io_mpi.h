/** @file
 * libfundal-io: files that MPI ranks share. All ranks give one path, and must see one folder there.
 */
#ifndef FUNDAL_IO_MPI_H
#define FUNDAL_IO_MPI_H

#include <mpi.h>

#include "fundal_io.h"

#ifdef __cplusplus
extern "C" {
#endif

/** fundal_file_create for the ranks of a communicator.
 * @param file Holds null or an earlier handle, which is first waited for. Receives the new handle.
 * @param path The file's name.
 * @param comm The communicator.
 */
fundal_status fundal_file_create_mpi(fundal_file* file, const char* path, MPI_Comm comm);

/** fundal_file_open for the ranks of a communicator.
 * @param file Holds null or an earlier handle, which is first waited for. Receives the new handle.
 * @param path The file's name.
 * @param comm The communicator.
 */
fundal_status fundal_file_open_mpi(fundal_file* file, const char* path, MPI_Comm comm);

/** fundal_file_create_mpi with a Fortran communicator.
 * @param file Holds null or an earlier handle, which is first waited for. Receives the new handle.
 * @param path The file's name.
 * @param comm The communicator's Fortran handle.
 */
fundal_status fundal_file_create_f(fundal_file* file, const char* path, MPI_Fint comm);

/** fundal_file_open_mpi with a Fortran communicator.
 * @param file Holds null or an earlier handle, which is first waited for. Receives the new handle.
 * @param path The file's name.
 * @param comm The communicator's Fortran handle.
 */
fundal_status fundal_file_open_f(fundal_file* file, const char* path, MPI_Fint comm);

#ifdef __cplusplus
}
#endif

#endif
