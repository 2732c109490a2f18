/** @file
 * libfundal-io: checkpoints and output in HDF5 files, in C99. The rules of fundal.h hold.
 *
 * Arrays may be in any memory. For a twin, or an array that OpenMP or OpenACC has mapped, the device copy is meant.
 * A view's first axis is the last of its dataset in HDF5, so that the fastest stays the fastest. One thread at a time
 * may use a file. fundal_io_mpi.h has the files that MPI ranks share, on which every call here is collective and gives
 * all ranks the same status.
 */
#ifndef FUNDAL_IO_H
#define FUNDAL_IO_H

#include "fundal.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct fundal_file_handle* fundal_file;

/** Types that only files tell from FUNDAL_TYPE_OTHER, which they store as opaque bytes. An element of text is a whole
 * string, and may be read into one of any length that holds it. */
enum {
  FUNDAL_TYPE_LOGICAL = 450,     /**< an integer that is 0 or 1 */
  FUNDAL_TYPE_TEXT = 451,        /**< padded with zeros, if it is shorter than its element */
  FUNDAL_TYPE_FORTRAN_TEXT = 452 /**< padded with blanks */
};

/** Begins a file, which gets its name once it has been closed and is whole. An earlier file of that name stays until
 * then.
 * @param file Holds null or an earlier handle, which is first waited for. Receives the new handle.
 * @param path The file's name.
 */
fundal_status fundal_file_create(fundal_file* file, const char* path);

/** Opens any HDF5 file for reading.
 * @param file Holds null or an earlier handle, which is first waited for. Receives the new handle.
 * @param path The file's name.
 */
fundal_status fundal_file_open(fundal_file* file, const char* path);

enum { FUNDAL_FILE_SINGLE = 1 << 28 }; /**< for a write: store real64 as real32, in complex numbers too */

/** Adds a dataset. The call takes a snapshot, which goes to the disk in the background.
 * @param file The file.
 * @param name The dataset's name, with a slash after each group.
 * @param array This rank's box, which may be empty. The boxes of all ranks tile the dataset.
 * @param type A FUNDAL_TYPE_ constant, for the elements.
 * @param dims The entries of `lower`. With 0, all ranks have the whole dataset alike, which is checked.
 * @param lower Where the box begins along its first axes, from 0. Further axes are whole.
 * @param flags FUNDAL_FILE_SINGLE, or 0.
 * @param stream Orders the snapshot; null makes it blocking.
 */
fundal_status fundal_file_write(fundal_file file, const char* name, const fundal_view* array, fundal_type type,
                                int dims, const int64_t* lower, unsigned flags, fundal_stream stream);

/** Reads any box of a dataset, converting as fundal_convert does, and returns when it has arrived. Damage gives
 * FUNDAL_ERR_CORRUPTED. Parts of a large array may have been filled by then, but only with values that were verified.
 * @param file The file.
 * @param name The dataset's name.
 * @param array Receives the box.
 * @param type A FUNDAL_TYPE_ constant, for the elements.
 * @param dims The entries of `lower`. With 0, the array has the dataset's shape.
 * @param lower Where the box begins along its first axes, from 0. Further axes are whole.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_file_read(fundal_file file, const char* name, const fundal_view* array, fundal_type type, int dims,
                               const int64_t* lower, fundal_stream stream);

/** Whether there is a dataset of that name. Not collective.
 * @param file The file.
 * @param name The dataset's name.
 * @param found Receives 1 or 0.
 */
fundal_status fundal_file_has(fundal_file file, const char* name, int* found);

/** A dataset's shape. Not collective.
 * @param file The file.
 * @param name The dataset's name.
 * @param rank Receives the number of axes.
 * @param extent Receives the length of each, and has room for FUNDAL_MAX_RANK.
 */
fundal_status fundal_file_shape(fundal_file file, const char* name, int* rank, int64_t* extent);

/** Gives the file a rectilinear grid, and an XDMF file beside it that shows every dataset of the grid's shape.
 * @param file The file.
 * @param x The coordinates of all points along the first axis: a view of rank 1, alike on all ranks.
 * @param y Those along the second.
 * @param z Those along the third.
 * @param type FUNDAL_TYPE_REAL32 or FUNDAL_TYPE_REAL64.
 * @param time The time of the data; may be null.
 */
fundal_status fundal_file_describe(fundal_file file, const fundal_view* x, const fundal_view* y, const fundal_view* z,
                                   fundal_type type, const double* time);

enum { FUNDAL_FILE_NO_WAIT = 1 << 29 }; /**< for close: finish in the background, and leave the status to the wait */

/** Closes a file, and waits for it. Closing null does nothing.
 * @param file Holds the handle. It becomes null unless there is a wait to come, also after a failure.
 * @param flags FUNDAL_FILE_NO_WAIT, or 0.
 */
fundal_status fundal_file_close(fundal_file* file, unsigned flags);

/** Waits until a closed file is durable under its name, and gives its status. For one that is still open, it waits for
 * the writes so far. Waiting for null does nothing.
 * @param file Holds the handle. If the file was closed it becomes null, also after a failure.
 */
fundal_status fundal_file_wait(fundal_file* file);

#ifdef __cplusplus
}
#endif

#endif
