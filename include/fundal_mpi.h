/** @file
 * libfundal-mpi: exchanges of array sections between MPI ranks, in C99. The rules of fundal.h hold.
 *
 * Arrays may be in any memory. For a twin, or an array that OpenMP or OpenACC has mapped, the device copy is meant.
 * Calls are collective unless their comment says otherwise. With a stream, a call follows the work on it, and without
 * FUNDAL_NO_WAIT it returns only when its own is done.
 *
 * No rank waits for ever because another has failed. What all ranks refuse changes nothing. A failure on only some
 * reaches the others in that call or a later one, and the calls on that communicator then fail until all ranks have
 * destroyed the object.
 *
 * Types must agree between ranks, and may be FUNDAL_TYPE_OTHER where nothing is combined.
 * One thread at a time may use a handle. After MPI_Finalize a handle can only be destroyed.
 */
#ifndef FUNDAL_MPI_H
#define FUNDAL_MPI_H

#include <mpi.h>

#include "fundal.h"
#include "fundal_mpi_constants.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Devices ----------------------------------------------------------------------------------------------------- */

/** This process's rank on its node as the launcher gave it, or -1. Not collective. Pass it to fundal_init before
 * MPI_Init, which is when some MPI libraries look for a GPU.
 * @param rank Receives it.
 */
fundal_status fundal_mpi_local_rank(int* rank);

/** Whether the MPI library takes our device memory; FUNDAL_GPU_AWARE_MPI overrides what it says. Not collective. Before
 * MPI_Init, it says no where only a running library could be asked.
 * @param aware Receives 1 or 0.
 */
fundal_status fundal_mpi_is_gpu_aware(int* aware);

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
 * The first start matches sends with receives, and waits for all ranks. If they do not match, more can be added.
 * @param exchange The exchange.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_exchange_start(fundal_exchange exchange, fundal_stream stream);

/** Receives and unpacks.
 * @param exchange The exchange.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_exchange_finish(fundal_exchange exchange, fundal_stream stream);

/** fundal_exchange_start with flags, and perhaps for another array. The lists must then all name one array, of the same
 * shape and type. Several arrays may be under way.
 * @param exchange The exchange.
 * @param array The array, or null for those of the lists.
 * @param type A FUNDAL_TYPE_ constant, for its elements.
 * @param flags FUNDAL_NO_WAIT, or 0.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_exchange_start_with(fundal_exchange exchange, const fundal_view* array, fundal_type type,
                                         unsigned flags, fundal_stream stream);

/** Finishes what that has started.
 * @param exchange The exchange.
 * @param array The array of the start, or null.
 * @param type A FUNDAL_TYPE_ constant, for its elements.
 * @param flags FUNDAL_NO_WAIT, or 0.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_exchange_finish_with(fundal_exchange exchange, const fundal_view* array, fundal_type type,
                                          unsigned flags, fundal_stream stream);

/** Destroys an exchange.
 * @param exchange The exchange.
 */
fundal_status fundal_exchange_destroy(fundal_exchange exchange);

/* ---- Halos: the ghost cells of a Cartesian grid ------------------------------------------------------------------ */

typedef struct fundal_halo_handle* fundal_halo;

/** The condition at one end of an axis. With all members zero, the points beyond it are left alone. */
typedef struct fundal_wall {
  int condition;     /**< FUNDAL_WALL_VALUE, FUNDAL_WALL_GRADIENT, or 0 */
  fundal_type type;  /**< of the plane */
  double number;     /**< the value, or the rise outwards in one spacing */
  fundal_view plane; /**< unless its rank is 0, it takes the number's place */
  int64_t serial;    /**< by which a plane that has been freed is recognised */
} fundal_wall;

/** An array on a halo's grid. Members that are zero give points at the centres, and no walls. */
typedef struct fundal_halo_field {
  fundal_view array;        /**< with its ghost points */
  fundal_type type;         /**< walls need FUNDAL_TYPE_REAL32 or FUNDAL_TYPE_REAL64 */
  unsigned flags;           /**< FUNDAL_HALO_VARIABLES_FIRST, or 0 */
  int at_count;             /**< 0, or the number of split axes */
  const int* at;            /**< a FUNDAL_AT_ constant for each */
  int wall_count;           /**< 0, or twice the number of split axes */
  const fundal_wall* walls; /**< the lower and the upper of each in turn. Those of a periodic axis are ignored */
} fundal_halo_field;

/** Makes a wall whose value or gradient varies. It keeps the plane's address. Not collective, and needs no MPI.
 * @param wall Receives the wall.
 * @param condition FUNDAL_WALL_VALUE or FUNDAL_WALL_GRADIENT.
 * @param plane Has the shape of the field's array less the wall's axis. On a rank far from the wall it may be empty.
 * @param type A FUNDAL_TYPE_ constant, for its elements.
 */
fundal_status fundal_wall_from_plane(fundal_wall* wall, int condition, const fundal_view* plane, fundal_type type);

/** `comm` is Cartesian, with `dims` dimensions: 1 to 3. Arrays have widths[k] ghost cells at both ends of their kth
 * split axis. They come from as many ranks away as they must.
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
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_halo_exchange(fundal_halo halo, const fundal_view* array, fundal_type type, unsigned flags,
                                   fundal_stream stream);

/** The same for staggered points and walls.
 * @param halo The halo.
 * @param field The array, and what it needs.
 * @param flags FUNDAL_NO_WAIT, or 0.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_halo_exchange_with(fundal_halo halo, const fundal_halo_field* field, unsigned flags,
                                        fundal_stream stream);

/** The reverse: each point that an exchange would fill is added to its owner, in a fixed order, and keeps its value.
 * @param halo The halo.
 * @param field The array, without walls.
 * @param flags FUNDAL_NO_WAIT, or 0.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_halo_accumulate(fundal_halo halo, const fundal_halo_field* field, unsigned flags,
                                     fundal_stream stream);

/** Keeps the array's address, for every later start and finish.
 * @param halo The halo.
 * @param array The array.
 * @param type A FUNDAL_TYPE_ constant, for the elements.
 * @param flags FUNDAL_HALO_VARIABLES_FIRST, or 0.
 */
fundal_status fundal_halo_add(fundal_halo halo, const fundal_view* array, fundal_type type, unsigned flags);

/** The same for staggered points and walls. It keeps the walls' numbers, and their planes' addresses.
 * @param halo The halo.
 * @param field The array, and what it needs.
 */
fundal_status fundal_halo_add_with(fundal_halo halo, const fundal_halo_field* field);

/** As fundal_exchange_start, for the added arrays.
 * @param halo The halo.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_halo_start(fundal_halo halo, fundal_stream stream);

/** As fundal_exchange_finish.
 * @param halo The halo.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_halo_finish(fundal_halo halo, fundal_stream stream);

/** The first half of fundal_halo_exchange_with. Several arrays may be under way.
 * @param halo The halo.
 * @param field The array and what it needs, or null for the added ones.
 * @param flags FUNDAL_NO_WAIT, or 0.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_halo_start_with(fundal_halo halo, const fundal_halo_field* field, unsigned flags,
                                     fundal_stream stream);

/** The second half. The halo keeps no address afterwards.
 * @param halo The halo.
 * @param array The array of the start, or null for the added ones.
 * @param type A FUNDAL_TYPE_ constant, for its elements.
 * @param flags FUNDAL_NO_WAIT, or 0.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_halo_finish_with(fundal_halo halo, const fundal_view* array, fundal_type type, unsigned flags,
                                      fundal_stream stream);

/** Forgets the array whose view had the address `data`, or if that is null, one that fundal_free has freed. Other
 * memory must be removed while it exists.
 * @param halo The halo.
 * @param data The address of the array's first element.
 */
fundal_status fundal_halo_remove(fundal_halo halo, const void* data);

/** Destroys a halo.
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

/** The arrays have their boxes' shapes; further axes are carried along. They may overlap, and one whose box is empty
 * is not looked at. Plans are kept by shape, not address.
 * @param redistribution The redistribution.
 * @param dst The destination.
 * @param src The source.
 * @param type A FUNDAL_TYPE_ constant, for the elements.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_redistribution_run(fundal_redistribution redistribution, const fundal_view* dst,
                                        const fundal_view* src, fundal_type type, fundal_stream stream);

/** The same with flags.
 * @param redistribution The redistribution.
 * @param dst The destination.
 * @param src The source.
 * @param type A FUNDAL_TYPE_ constant, for the elements.
 * @param flags FUNDAL_NO_WAIT, or 0.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_redistribution_run_with(fundal_redistribution redistribution, const fundal_view* dst,
                                             const fundal_view* src, fundal_type type, unsigned flags,
                                             fundal_stream stream);

/** Destroys a redistribution.
 * @param redistribution The redistribution.
 */
fundal_status fundal_redistribution_destroy(fundal_redistribution redistribution);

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

/* ---- Migrations ----------------------------------------------------------------------------------------------------
 */

/** Moves items, such as particles, whose ranks change at each step. Its calls are collective, and wait for their
 * results. One that is refused on any rank fails on all, and changes nothing. */
typedef struct fundal_migration_handle* fundal_migration;

/** Creates a migration, which has no plan yet.
 * @param migration Receives the new handle.
 * @param comm The communicator.
 */
fundal_status fundal_migration_create(fundal_migration* migration, MPI_Comm comm);

/** Replaces the plan.
 * @param migration The migration.
 * @param count Receives the number of items that this rank will have.
 * @param to A rank-1 view of int32 or int64, in any memory: the rank for each item, or a negative number to drop it.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_migration_plan(fundal_migration migration, int64_t* count, const fundal_view* to,
                                    fundal_stream stream);

/** Moves one array by the plan. Those that stay come first, and then the arrivals by rank, all in their old order. If
 * memory runs out on a rank, it fails on all and leaves every source as it was; the migration must then be created
 * again.
 * @param migration The migration.
 * @param dst The destination, with the plan's count of items. It may overlap the source.
 * @param src The source.
 * @param axis The axis that the items lie along, from 0.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_migration_run(fundal_migration migration, const fundal_view* dst, const fundal_view* src, int axis,
                                   fundal_stream stream);

/** Destroys a migration.
 * @param migration The migration.
 */
fundal_status fundal_migration_destroy(fundal_migration migration);

/* ---- Global reductions ------------------------------------------------------------------------------------------- */

/** fundal_reduce over the arrays of all ranks. Each gets the same bits, however the values are split among them.
 * @param result Receives the result, in host memory.
 * @param reduction A FUNDAL_REDUCE_ constant.
 * @param array The array.
 * @param type A FUNDAL_TYPE_ constant, for the elements.
 * @param comm The communicator.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_global_reduce(void* result, int reduction, const fundal_view* array, fundal_type type,
                                   MPI_Comm comm, fundal_stream stream);

/** fundal_dot over the arrays of all ranks.
 * @param result Receives the result, in host memory.
 * @param a An array.
 * @param b Another of its shape.
 * @param type A FUNDAL_TYPE_ constant, for the elements of both.
 * @param comm The communicator.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_global_dot(void* result, const fundal_view* a, const fundal_view* b, fundal_type type,
                                MPI_Comm comm, fundal_stream stream);

/** The arguments of fundal_reduce_into, and where a rank's part lies. */
typedef struct fundal_global_reduction {
  fundal_view dst;          /**< has the same shape on all ranks, and each gets all of it */
  fundal_type dst_type;     /**< that of the source, or FUNDAL_TYPE_INT64 for a sum of integers */
  fundal_view src;          /**< this rank's values */
  fundal_type src_type;     /**< a FUNDAL_TYPE_ constant */
  int op;                   /**< FUNDAL_OP_SUM, FUNDAL_OP_MIN, FUNDAL_OP_MAX or FUNDAL_OP_MAXABS */
  int keep_count;           /**< the number of kept axes */
  const int* keep;          /**< those axes, from 0 and in rising order */
  const fundal_view* times; /**< factors, whose extents of 1 are repeated; may be null */
  int lower_count;          /**< keep_count, or 0 if all of `lower` is 0 */
  const int64_t* lower;     /**< for each kept axis, the position in `dst` of the source's first element, from 0 */
} fundal_global_reduction;

/** fundal_reduce_into over the arrays of all ranks.
 * @param reduction What to reduce, and where to.
 * @param comm The communicator.
 * @param flags FUNDAL_NO_WAIT, or 0.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_global_reduce_into(const fundal_global_reduction* reduction, MPI_Comm comm, unsigned flags,
                                        fundal_stream stream);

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

/** fundal_migration_create with a Fortran communicator. Refuses, on every rank, a place that holds a live handle on
 * any.
 * @param migration Receives the new handle.
 * @param comm The communicator's Fortran handle.
 */
fundal_status fundal_migration_create_f(fundal_migration* migration, MPI_Fint comm);

/** fundal_migration_plan, which also refuses a count that the binding cannot hand on.
 * @param migration The migration.
 * @param count Receives the number of items that this rank will have.
 * @param count_bytes The size of the program's own integer for it: 4 or 8.
 * @param to The rank for each item.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_migration_plan_f(fundal_migration migration, int64_t* count, int count_bytes,
                                      const fundal_view* to, fundal_stream stream);

/** fundal_migration_run, which also takes a mistake that the binding has found to all ranks.
 * @param migration The migration.
 * @param dst The destination.
 * @param src The source.
 * @param axis The axis that the items lie along, from 0.
 * @param stream The call follows its work; may be null.
 * @param refusal What is wrong, or empty.
 */
fundal_status fundal_migration_run_f(fundal_migration migration, const fundal_view* dst, const fundal_view* src,
                                     int axis, fundal_stream stream, const char* refusal);

/** fundal_global_reduce with a Fortran communicator.
 * @param result Receives the result, in host memory.
 * @param reduction A FUNDAL_REDUCE_ constant.
 * @param array The array.
 * @param type A FUNDAL_TYPE_ constant, for the elements.
 * @param comm The communicator's Fortran handle.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_global_reduce_f(void* result, int reduction, const fundal_view* array, fundal_type type,
                                     MPI_Fint comm, fundal_stream stream);

/** fundal_global_dot with a Fortran communicator.
 * @param result Receives the result, in host memory.
 * @param a An array.
 * @param b Another of its shape.
 * @param type A FUNDAL_TYPE_ constant, for the elements of both.
 * @param comm The communicator's Fortran handle.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_global_dot_f(void* result, const fundal_view* a, const fundal_view* b, fundal_type type,
                                  MPI_Fint comm, fundal_stream stream);

/** fundal_global_reduce_into with a Fortran communicator.
 * @param reduction What to reduce, and where to.
 * @param comm The communicator's Fortran handle.
 * @param flags FUNDAL_NO_WAIT, or 0.
 * @param stream The call follows its work; may be null.
 */
fundal_status fundal_global_reduce_into_f(const fundal_global_reduction* reduction, MPI_Fint comm, unsigned flags,
                                          fundal_stream stream);

#ifdef __cplusplus
}
#endif

#endif
