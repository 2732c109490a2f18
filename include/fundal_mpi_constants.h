/** @file
 * The constants of fundal_mpi.h, which includes this. They need no MPI.
 */
#ifndef FUNDAL_MPI_CONSTANTS_H
#define FUNDAL_MPI_CONSTANTS_H

/** With a stream, the results are ready in its order, and the call returns as early as its routes allow. */
enum { FUNDAL_NO_WAIT = 0x40000 };

enum { FUNDAL_HALO_CORNERS = 0x80000 };          /**< for a halo: fill edges and corners too */
enum { FUNDAL_HALO_VARIABLES_FIRST = 0x100000 }; /**< for an array: its split axes are the last ones, not the first */

/** Points that do not divide evenly go to the first ranks, as in cuDecomp, and not to the last, as in 2DECOMP&FFT. */
enum { FUNDAL_PENCIL_EXTRA_FIRST = 0x200000 };

/** Where the points of an array lie along a split axis, on a rank with n cells. Ghost layers come on top. */
enum {
  FUNDAL_AT_CENTRES = 600,     /**< n points */
  FUNDAL_AT_LOWER_FACES = 601, /**< n points, one on the lower face of each cell */
  FUNDAL_AT_UPPER_FACES = 602, /**< n points, one on the upper face */
  FUNDAL_AT_BOTH_FACES = 603   /**< n + 1 points. The last belongs to the next rank, if there is one */
};

/** What a wall holds fixed. A point's image is its reflection in the wall. */
enum {
  FUNDAL_WALL_VALUE = 701,   /**< a point on the wall gets v, and one beyond it 2 v minus its image */
  FUNDAL_WALL_GRADIENT = 702 /**< a ghost gets its image, or on the wall its neighbour, plus g for each spacing */
};

#endif
