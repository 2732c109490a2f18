/* Writes checkpoints whose every value is their step, for kill_test.py.
 * usage: checkpoints PATH FIRST_STEP for_ever|no_wait|no_close|full_disk */
#include <fundal_io_mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { kSide = 48 };

static void must(fundal_status status) {
  if (status == FUNDAL_SUCCESS) return;
  (void)fprintf(stderr, "%s\n", fundal_last_error());
  MPI_Abort(MPI_COMM_WORLD, 2);
}

static void write_checkpoint(fundal_file* file, const char* path, const fundal_view* q, int rank, int64_t step) {
  const double value = (double)step;
  const fundal_view scalar = {.data = &step, .element_size = sizeof step};
  const int64_t along_x[] = {(int64_t)rank * kSide, 0, 0};
  const int64_t along_z[] = {0, 0, (int64_t)rank * kSide};
  must(fundal_fill(q, &value, NULL));
  must(fundal_file_create_mpi(file, path, MPI_COMM_WORLD));
  must(fundal_file_write(*file, "step", &scalar, FUNDAL_TYPE_INT64, 0, NULL, 0, NULL));
  must(fundal_file_write(*file, "along_x", q, FUNDAL_TYPE_REAL64, 3, along_x, 0, NULL));
  must(fundal_file_write(*file, "along_z", q, FUNDAL_TYPE_REAL64, 3, along_z, 0, NULL));
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (argc != 4) return 2;
  int64_t step = strtol(argv[2], NULL, 10);
  const char* const ending = argv[3];
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  const int64_t shape[] = {kSide, kSide, kSide};
  void* data = NULL;
  fundal_view q;
  must(fundal_alloc(&data, sizeof(double) * kSide * kSide * kSide, NULL));
  must(fundal_view_dense(&q, data, sizeof(double), 3, shape));

  fundal_file file = NULL;
  if (strcmp(ending, "for_ever") == 0) {
    write_checkpoint(&file, argv[1], &q, rank, step++);
    must(fundal_file_close(&file, 0));
    printf("%d\n", (int)getpid());
    (void)fflush(stdout);
    for (;;) {
      write_checkpoint(&file, argv[1], &q, rank, step++);
      must(fundal_file_close(&file, FUNDAL_FILE_NO_WAIT));
    }
  }

  write_checkpoint(&file, argv[1], &q, rank, step);
  const struct rlimit no_room = {1, 1};
  if (strcmp(ending, "full_disk") == 0 && rank == 0) setrlimit(RLIMIT_FSIZE, &no_room);
  if (strcmp(ending, "no_close") != 0) must(fundal_file_close(&file, FUNDAL_FILE_NO_WAIT));
  MPI_Finalize();
  return 0;
}
