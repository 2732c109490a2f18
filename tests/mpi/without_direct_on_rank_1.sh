#!/usr/bin/env bash
# usage: mpirun without_direct_on_rank_1.sh PROGRAM...
if [ "${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-}}" = 1 ]; then export FUNDAL_DIRECT_EXCHANGE=off; fi
exec "$@"
