/* Diffusion on a mesh of triangles that is split among the ranks like a cake. A node on a cut belongs to several ranks,
 * each of which finds only its own triangles' share of the change there; an exchange sums the shares.
 * usage: mpirun -n RANKS mesh_diffusion */
#include <fundal_mpi.h>
#include <math.h>
#include <stdio.h>

enum { SIDE = 41, NODES = SIDE * SIDE, CORNERS = 6 * (SIDE - 1) * (SIDE - 1), STEPS = 50 };
#define RATE 0.02

/* The whole mesh: the node at each corner, three to a triangle, and each triangle's rank. */
static int node_at[CORNERS];
static int owner[CORNERS / 3];

static void must(fundal_status status) {
  if (status == FUNDAL_SUCCESS) return;
  puts(fundal_last_error());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static fundal_view list_of(void* data, size_t element_size, int64_t count) {
  fundal_view view;
  must(fundal_view_dense(&view, data, element_size, 1, &count));
  return view;
}

static fundal_view reals_on_device(int count) {
  void* data = NULL;
  must(fundal_alloc(&data, (size_t)count * sizeof(double), NULL));
  return list_of(data, sizeof(double), count);
}

static fundal_index index_of(int* positions, int count) {
  const fundal_view view = list_of(positions, sizeof(int), count);
  fundal_index index = NULL;
  must(fundal_index_create(&index, &view, 0));
  return index;
}

/* Each square of a grid is cut along one diagonal or the other, so nodes have from one to eight triangles. */
static void make_mesh(int ranks) {
  for (int corner = 0; corner < CORNERS; ++corner) {
    static const int around_square[] = {0, 1, SIDE + 1, SIDE};
    const int square = corner / 6;
    const int i = square % (SIDE - 1);
    const int j = square / (SIDE - 1);
    const int turn = square * square % 7 % 2 + corner / 3 % 2 * 2 + corner % 3;
    node_at[corner] = i + j * SIDE + around_square[turn % 4];
    const double angle = atan2(j - 0.5 * SIDE + 1, i - 0.5 * SIDE + 1);
    owner[corner / 3] = (int)(ranks * (0.5 + angle / (2 * acos(-1.0)))) % ranks;
  }
}

/* Gives the nodes of a rank's triangles numbers of its own, in the order of the whole mesh, and the others -1. */
static int number_nodes(int* local, int rank) {
  for (int node = 0; node < NODES; ++node) local[node] = -1;
  for (int corner = 0; corner < CORNERS; ++corner) {
    if (owner[corner / 3] == rank) local[node_at[corner]] = 0;
  }
  int count = 0;
  for (int node = 0; node < NODES; ++node) {
    if (local[node] == 0) local[node] = count++;
  }
  return count;
}

static fundal_exchange plan_sums(const fundal_view* change, const int* local, int rank, int ranks) {
  fundal_exchange exchange = NULL;
  must(fundal_exchange_create(&exchange, MPI_COMM_WORLD));
  for (int peer = 0; peer < ranks; ++peer) {
    int theirs[NODES];
    int shared[NODES];
    int count = 0;
    number_nodes(theirs, peer);
    for (int node = 0; node < NODES; ++node) {
      if (local[node] >= 0 && theirs[node] >= 0) shared[count++] = local[node];
    }
    if (peer == rank || count == 0) continue;
    fundal_index nodes = index_of(shared, count);
    must(fundal_exchange_send(exchange, change, FUNDAL_TYPE_REAL64, peer, 0, nodes, 0));
    must(fundal_exchange_receive(exchange, change, FUNDAL_TYPE_REAL64, peer, 0, nodes, 0, NULL, FUNDAL_OP_SUM));
    must(fundal_index_destroy(nodes));
  }
  return exchange;
}

/* Turns the value at each corner into what flows to it from the other two. */
static void find_flows(double* corners, int count) {
#pragma omp target teams distribute parallel for is_device_ptr(corners)
  for (int first = 0; first < count; first += 3) {
    const double sum = corners[first] + corners[first + 1] + corners[first + 2];
    for (int k = first; k < first + 3; ++k) corners[k] = RATE * (sum - 3 * corners[k]);
  }
}

static void add(double* u, const double* change, int count) {
#pragma omp target teams distribute parallel for is_device_ptr(u, change)
  for (int node = 0; node < count; ++node) u[node] += change[node];
}

/* The same steps on the whole mesh, on one core. */
static void diffuse_plainly(double* u) {
  for (int step = 0; step < STEPS; ++step) {
    double change[NODES] = {0};
    for (int corner = 0; corner < CORNERS; ++corner) {
      const int* triangle = &node_at[corner - corner % 3];
      change[node_at[corner]] += RATE * (u[triangle[0]] + u[triangle[1]] + u[triangle[2]] - 3 * u[node_at[corner]]);
    }
    for (int node = 0; node < NODES; ++node) u[node] += change[node];
  }
}

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  must(fundal_mpi_local_rank(&rank));
  must(fundal_init(rank < 0 ? 0 : rank, FUNDAL_INIT_OFFLOAD_LOOPS));
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  static int local[NODES];
  static int own_corners[CORNERS];
  static double whole[NODES];
  static double own[NODES];
  make_mesh(ranks);
  const int nodes = number_nodes(local, rank);
  int corners = 0;
  for (int corner = 0; corner < CORNERS; ++corner) {
    if (owner[corner / 3] == rank) own_corners[corners++] = local[node_at[corner]];
  }
  for (int node = 0; node < NODES; ++node) {
    whole[node] = sin(0.1 * node);
    if (local[node] >= 0) own[local[node]] = whole[node];
  }

  const fundal_view on_host = list_of(own, sizeof(double), nodes);
  const fundal_view u = reals_on_device(nodes);
  const fundal_view change = reals_on_device(nodes);
  const fundal_view at_corners = reals_on_device(corners);
  fundal_index node_of_corner = index_of(own_corners, corners);
  fundal_exchange sum_shares = plan_sums(&change, local, rank, ranks);
  must(fundal_copy(&u, &on_host, NULL));
  for (int step = 0; step < STEPS; ++step) {
    const double zero = 0;
    must(fundal_gather(&at_corners, &u, node_of_corner, 0, NULL));
    must(fundal_loops_begin());
    find_flows(at_corners.data, corners);
    must(fundal_loops_end());
    must(fundal_fill(&change, &zero, NULL));
    must(fundal_scatter(&change, &at_corners, node_of_corner, 0, FUNDAL_OP_SUM, FUNDAL_TYPE_REAL64, NULL));
    must(fundal_exchange_start(sum_shares, NULL));
    must(fundal_exchange_finish(sum_shares, NULL));
    must(fundal_loops_begin());
    add(u.data, change.data, nodes);
    must(fundal_loops_end());
  }
  must(fundal_copy(&on_host, &u, NULL));

  diffuse_plainly(whole);
  for (int node = 0; node < NODES; ++node) {
    if (local[node] >= 0) own[local[node]] -= whole[node];
  }
  double error = 0;
  must(fundal_global_reduce(&error, FUNDAL_REDUCE_MAXABS, &on_host, FUNDAL_TYPE_REAL64, MPI_COMM_WORLD, NULL));
  if (rank == 0)
    printf("Mesh on %s, ranks: %d, largest difference from one core %.1e\n", fundal_backend_name(), ranks, error);

  must(fundal_exchange_destroy(sum_shares) || fundal_index_destroy(node_of_corner));
  must(fundal_free(u.data) || fundal_free(change.data) || fundal_free(at_corners.data));
  MPI_Finalize();
  return error < 1e-14 ? 0 : 1;
}
