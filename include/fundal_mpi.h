/** @file
 * libfundal-mpi: exchanges of array sections between MPI ranks, in C99. The rules of fundal.h hold.
 *
 * Arrays may be in any memory. For a twin, or an array that OpenMP or OpenACC has mapped, the device copy is meant.
 * Calls are collective unless their comment says otherwise, and arguments that do not fit together give every rank the
 * same status and message. With a stream, a call follows the work on it; it still returns only when its own is done.
 * Types must agree between ranks, and may be FUNDAL_TYPE_OTHER where nothing is combined.
 * One thread at a time may use a handle. After MPI_Finalize a handle can only be destroyed.
 */
#ifndef FUNDAL_MPI_H
#define FUNDAL_MPI_H

#include <mpi.h>

#include "fundal.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Devices ----------------------------------------------------------------------------------------------------- */

/** This process's rank on its node as the launcher gave it, or -1. Not collective. Pass it to fundal_init before
 * MPI_Init, which is when some MPI libraries look for a GPU.
 * @param rank Receives it.
 */
fundal_status fundal_mpi_local_rank(int* rank);

/** How many ranks of `comm` have the same current device as this one, itself included.
 * @param count Receives the number.
 * @param comm The communicator.
 */
fundal_status fundal_mpi_ranks_per_device(int* count, MPI_Comm comm);

/* ---- Exchanges: any pattern, planned once and run each step ------------------------------------------------------ */

typedef struct fundal_exchange_handle* fundal_exchange;

/** Creates an empty exchange.
 * @param exchange Receives the new handle.
 * @param comm The communicator.
 */
fundal_status fundal_exchange_create(fundal_exchange* exchange, MPI_Comm comm);

/** Adds a send, before the first start. Not collective. It keeps the array's address. Tags never reach MPI.
 * @param exchange The exchange.
 * @param array The array.
 * @param type A FUNDAL_TYPE_ constant, for the elements.
 * @param rank The receiver. MPI_PROC_NULL adds nothing.
 * @param tag Any number, to match a send with its receive.
 * @param index The positions that travel, or null for the whole array.
 * @param axis The axis that the positions are on, from 0.
 */
fundal_status fundal_exchange_send(fundal_exchange exchange, const fundal_view* array, fundal_type type, int rank,
                                   int32_t tag, fundal_index index, int axis);

/** Adds a receive, in the same way. It matches that rank's send of the same tag, in the order of adding if there are
 * several. Their types agree, and so do their shapes but for extents of 1, unless one is a plain list of as many
 * elements.
 * @param exchange The exchange.
 * @param array The array.
 * @param type A FUNDAL_TYPE_ constant, for the elements.
 * @param rank The sender. MPI_PROC_NULL adds nothing.
 * @param tag Any number, to match a send with its receive.
 * @param index The positions that are received, or null for the whole array.
 * @param axis The axis that the positions are on, from 0.
 * @param perm Axis k of `array` is axis perm[k] of what was sent; may be null.
 * @param op A FUNDAL_OP_ constant, as in fundal_scatter.
 */
fundal_status fundal_exchange_receive(fundal_exchange exchange, const fundal_view* array, fundal_type type, int rank,
                                      int32_t tag, fundal_index index, int axis, const int* perm, int op);

/** All sends read the values from before the start, and may be changed once it returns. Elements that are received must
 * be left alone until the finish. Receives combine in the order in which they were added.
 *
 * The first start matches sends with receives, and waits for all ranks. If that fails, nothing is under way. After any
 * other failed start, call finish: the ranks that it owed data get FUNDAL_ERR_MEMCPY_FAILED from theirs.
 * @param exchange The exchange.
 * @param stream Orders the call; null makes it blocking.
 */
fundal_status fundal_exchange_start(fundal_exchange exchange, fundal_stream stream);

/** Receives and unpacks.
 * @param exchange The exchange.
 * @param stream Orders the call; null makes it blocking.
 */
fundal_status fundal_exchange_finish(fundal_exchange exchange, fundal_stream stream);

/** Destroys an exchange and its buffers.
 * @param exchange The exchange.
 */
fundal_status fundal_exchange_destroy(fundal_exchange exchange);

/* ---- Halos: the ghost cells of a Cartesian grid ------------------------------------------------------------------ */

typedef struct fundal_halo_handle* fundal_halo;

enum { FUNDAL_HALO_CORNERS = 1 };         /**< for create: fill edges and corners too */
enum { FUNDAL_HALO_VARIABLES_FIRST = 2 }; /**< for an array: its split axes are the last ones, not the first */

/** `comm` is Cartesian, with `dims` dimensions: 1 to 3. Arrays have widths[k] ghost cells at both ends of their kth
 * split axis. Those beyond a boundary that is not periodic are left alone.
 * @param halo Receives the new handle.
 * @param comm The communicator.
 * @param dims The number of split axes.
 * @param widths The ghost layers along each of them.
 * @param flags FUNDAL_HALO_CORNERS, or 0.
 */
fundal_status fundal_halo_create(fundal_halo* halo, MPI_Comm comm, int dims, const int* widths, unsigned flags);

/** Fills one array's ghost cells now. Its plan is kept by shape, not address.
 * @param halo The halo.
 * @param array The array.
 * @param type A FUNDAL_TYPE_ constant, for the elements.
 * @param flags FUNDAL_HALO_VARIABLES_FIRST, or 0.
 * @param stream Orders the call; null makes it blocking.
 */
fundal_status fundal_halo_exchange(fundal_halo halo, const fundal_view* array, fundal_type type, unsigned flags,
                                   fundal_stream stream);

/** Keeps the array's address, for every later start and finish.
 * @param halo The halo.
 * @param array The array.
 * @param type A FUNDAL_TYPE_ constant, for the elements.
 * @param flags FUNDAL_HALO_VARIABLES_FIRST, or 0.
 */
fundal_status fundal_halo_add(fundal_halo halo, const fundal_view* array, fundal_type type, unsigned flags);

/** As fundal_exchange_start, for the added arrays.
 * @param halo The halo.
 * @param stream Orders the call; null makes it blocking.
 */
fundal_status fundal_halo_start(fundal_halo halo, fundal_stream stream);

/** As fundal_exchange_finish.
 * @param halo The halo.
 * @param stream Orders the call; null makes it blocking.
 */
fundal_status fundal_halo_finish(fundal_halo halo, fundal_stream stream);

/** Forgets the array whose view had the address `data`, which may be null, and every block that fundal_free has freed.
 * Other memory must be removed while it exists.
 * @param halo The halo.
 * @param data The address of the array's first element.
 */
fundal_status fundal_halo_remove(fundal_halo halo, const void* data);

/** Destroys a halo and its buffers.
 * @param halo The halo.
 */
fundal_status fundal_halo_destroy(fundal_halo halo);

/* ---- Redistributions: from one split of a global array to another ------------------------------------------------ */

typedef struct fundal_redistribution_handle* fundal_redistribution;

/** Each rank gives the inclusive bounds of the box that it has and of the one that it wants, both along the source's
 * first `dims` axes. A box may be empty. Those that ranks have may not overlap, and must hold every wanted cell. Axis
 * k of a destination is axis perm[k] of the source for the first `perm_length` axes, which may be none.
 * @param redistribution Receives the new handle.
 * @param comm The communicator.
 * @param dims The number of split axes.
 * @param src_lower The first indices of the box that this rank has.
 * @param src_upper Its last indices.
 * @param dst_lower The first indices of the box that this rank wants.
 * @param dst_upper Its last indices.
 * @param perm_length The entries of `perm`: 0, or at least `dims`.
 * @param perm The order of the axes, from 0.
 */
fundal_status fundal_redistribution_create(fundal_redistribution* redistribution, MPI_Comm comm, int dims,
                                           const int64_t* src_lower, const int64_t* src_upper, const int64_t* dst_lower,
                                           const int64_t* dst_upper, int perm_length, const int* perm);

/** The arrays have their boxes' shapes; further axes are carried along. Plans are kept by shape, not address.
 * @param redistribution The redistribution.
 * @param dst The destination.
 * @param src The source.
 * @param type A FUNDAL_TYPE_ constant, for the elements.
 * @param stream Orders the call; null makes it blocking.
 */
fundal_status fundal_redistribution_run(fundal_redistribution redistribution, const fundal_view* dst,
                                        const fundal_view* src, fundal_type type, fundal_stream stream);

/** Destroys a redistribution and its buffers.
 * @param redistribution The redistribution.
 */
fundal_status fundal_redistribution_destroy(fundal_redistribution redistribution);

/** Points that do not divide evenly go to the first ranks, as in cuDecomp, and not to the last, as in 2DECOMP&FFT. */
enum { FUNDAL_PENCIL_EXTRA_FIRST = 1 };

/** The inclusive bounds, counted from 0, of a rank's pencil along `axis` of n[0] x n[1] x n[2] points. With rank = row
 * * grid[1] + column, the lower of the other two axes is split by row. Not collective, and needs no MPI.
 * @param lower Receives three first indices.
 * @param upper Receives three last indices.
 * @param n The points along each of three axes.
 * @param grid The rows and columns of ranks.
 * @param rank The rank.
 * @param axis The long axis: 0, 1 or 2.
 * @param flags FUNDAL_PENCIL_EXTRA_FIRST, or 0.
 */
fundal_status fundal_pencil_bounds(int64_t* lower, int64_t* upper, const int64_t* n, const int* grid, int rank,
                                   int axis, unsigned flags);

/* ---- Global reductions ------------------------------------------------------------------------------------------- */

/** fundal_reduce over the arrays of all ranks. Each gets the same bits, however the values are split among them.
 * @param result Receives the result, in host memory.
 * @param reduction A FUNDAL_REDUCE_ constant.
 * @param array The array.
 * @param type A FUNDAL_TYPE_ constant, for the elements.
 * @param comm The communicator.
 * @param stream Orders the call; null makes it blocking.
 */
fundal_status fundal_global_reduce(void* result, int reduction, const fundal_view* array, fundal_type type,
                                   MPI_Comm comm, fundal_stream stream);

/* ---- For bindings: the same calls, with a Fortran communicator --------------------------------------------------- */

/** fundal_mpi_ranks_per_device with a Fortran communicator.
 * @param count Receives the number.
 * @param comm The communicator's Fortran handle.
 */
fundal_status fundal_mpi_ranks_per_device_f(int* count, MPI_Fint comm);

/** fundal_exchange_create with a Fortran communicator. Refuses, on every rank, a place that holds a live handle on any.
 * @param exchange Receives the new handle.
 * @param comm The communicator's Fortran handle.
 */
fundal_status fundal_exchange_create_f(fundal_exchange* exchange, MPI_Fint comm);

/** fundal_halo_create with a Fortran communicator. Refuses, on every rank, a place that holds a live handle on any.
 * @param halo Receives the new handle.
 * @param comm The communicator's Fortran handle.
 * @param dims The number of split axes.
 * @param widths The ghost layers along each of them.
 * @param flags FUNDAL_HALO_CORNERS, or 0.
 */
fundal_status fundal_halo_create_f(fundal_halo* halo, MPI_Fint comm, int dims, const int* widths, unsigned flags);

/** fundal_redistribution_create with a Fortran communicator. Refuses, on every rank, a place that holds a live handle
 * on any.
 * @param redistribution Receives the new handle.
 * @param comm The communicator's Fortran handle.
 * @param dims The number of split axes.
 * @param src_lower The first indices of the box that this rank has.
 * @param src_upper Its last indices.
 * @param dst_lower The first indices of the box that this rank wants.
 * @param dst_upper Its last indices.
 * @param perm_length The entries of `perm`: 0, or at least `dims`.
 * @param perm The order of the axes, from 0.
 */
fundal_status fundal_redistribution_create_f(fundal_redistribution* redistribution, MPI_Fint comm, int dims,
                                             const int64_t* src_lower, const int64_t* src_upper,
                                             const int64_t* dst_lower, const int64_t* dst_upper, int perm_length,
                                             const int* perm);

/** fundal_global_reduce with a Fortran communicator.
 * @param result Receives the result, in host memory.
 * @param reduction A FUNDAL_REDUCE_ constant.
 * @param array The array.
 * @param type A FUNDAL_TYPE_ constant, for the elements.
 * @param comm The communicator's Fortran handle.
 * @param stream Orders the call; null makes it blocking.
 */
fundal_status fundal_global_reduce_f(void* result, int reduction, const fundal_view* array, fundal_type type,
                                     MPI_Fint comm, fundal_stream stream);

#ifdef __cplusplus
}
#endif

#endif
