# A user's plain Makefile. ways_in.sh copies the examples beside it.
flags = $(shell pkg-config --cflags --libs $(1))

permute: permute.c
	$(CC) -std=c99 $^ $(call flags,fundal) -o $@
howto: howto.f90
	$(FC) $^ $(call flags,fundal-fortran) -o $@
first_on_cpu: first.f90
	$(FC) $^ $(call flags,fundal-cpu) -o $@
mixed: mixed.f90
	$(CC) -c mixed.c $(shell pkg-config --cflags fundal) -o mixed_c.o
	$(FC) $^ mixed_c.o $(call flags,fundal-fortran) -o $@
heat_%: heat.F90
	$(FC) $^ $(call flags,fundal-$*) -o $@
heat.so: heat.F90
	$(FC) -shared -fPIC $^ $(call flags,fundal-openmp) -o $@
kernel_heap: kernel_heap.F90
	$(FC) $(shell pkg-config --variable=includedir fundal)/fundal/fundal_heap.F90 $^ $(call flags,fundal-openmp) -o $@
neko_user: neko_user.f90
	$(FC) $^ $(call flags,fundal-neko) -o $@
checkpoint: checkpoint.f90
	$(FC) $^ $(call flags,fundal-io) -o $@
mesh_diffusion: mesh_diffusion.c
	$(CC) -std=c99 $^ $(call flags,fundal-mpi) -lm -o $@
flow_solver: flow/euler.F90 flow/flow.f90
	$(FC) $^ $(call flags,fundal-openmp fundal-mpi fundal-io) -o $@
channel_solver: channel/physics.f90 channel/plumbing.f90 channel/channel.f90
	$(FC) $^ $(call flags,fundal-openacc fundal-mpi fundal-io) -o $@
