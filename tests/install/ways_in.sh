#!/usr/bin/env bash
# usage: ways_in.sh WAY BUILD_DIR
# Builds and runs programs against libfundal in an empty folder, as a user would. FC names the Fortran compiler.
set -euo pipefail
source_dir=$(cd "$(dirname "$0")/../.." && pwd)
build_dir=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$source_dir"/examples "$work/project"
cp "$source_dir"/tests/install/consumer/* "$work/project"
cd "$work/project"

install_and_move() {
  cmake --install "$build_dir" --prefix "$work/original" >/dev/null
  mv "$work/original" "$work/prefix"
  use_prefix "$work/prefix"
}

use_prefix() {
  prefix=$1
  libdir=$(dirname "$(find "$prefix" -name libfundal.so)")
  export PKG_CONFIG_PATH=$libdir/pkgconfig
}

make_and_run() {
  make --jobs 2 "$@"
  for program in "$@"; do "./$program"; done
}

with_cmake() {
  rm -rf build
  cmake -S . -B build "$@"
  cmake --build build --parallel 2
  build/permute
}

has_channel() {
  [ -x "$build_dir/bin/channel" ] && return
  echo "skipped the channel, which needs MPI and HDF5"
  return 1
}

way_pkg_config() {
  install_and_move
  make_and_run permute howto mixed heat_openmp heat_openacc kernel_heap neko_user
  make heat.so first_on_cpu
  FUNDAL_BACKEND=emulated ./heat_openmp
  env -u FUNDAL_BACKEND FUNDAL_LOG=info ./first_on_cpu 2>&1 | grep "links package fundal-cpu"
  if [ -f "$libdir/pkgconfig/fundal-mpi.pc" ]; then
    if [ -f "$libdir/pkgconfig/fundal-io.pc" ]; then
      make flow_solver
      ./flow_solver 12 0.01
    fi
    make_and_run mesh_diffusion
  fi
  if [ -f "$libdir/pkgconfig/fundal-io.pc" ]; then make_and_run checkpoint; fi
  "$prefix/bin/fundal-info" | tee info
  if grep -E 'is not installed|does not load' info; then exit 1; fi
}

way_find_package() {
  install_and_move
  with_cmake -DCMAKE_PREFIX_PATH="$prefix"
  if [ -f "$libdir/libfundal-mpi.so" ]; then build/mesh_diffusion; fi
  with_cmake -DCMAKE_PREFIX_PATH="$prefix" -DMORE_LANGUAGES=Fortran
  build/howto
  build/kernel_heap
  if [ -f "$libdir/libfundal-io.so" ]; then build/checkpoint; fi
}

# A repository of the files as they are now, so that this works on uncommitted changes and outside git too.
way_fetch_content() {
  mkdir "$work/repository"
  cp -r "$source_dir"/{CMakeLists.txt,cmake,examples,fortran,include,lib,tests} "$work/repository"
  git -C "$work/repository" init --quiet --initial-branch main
  git -C "$work/repository" add .
  git -C "$work/repository" -c user.name=test -c user.email=test@localhost commit --quiet --message libfundal
  with_cmake -DFUNDAL_URL="file://$work/repository" -DMORE_LANGUAGES=Fortran -DCMAKE_BUILD_TYPE=Unoptimised \
    -DFUNDAL_CUDA=OFF -DFUNDAL_HIP=OFF
  build/howto
  if has_channel; then build/channel_solver 8 5; fi
}

way_packages() {
  cpack --config "$build_dir/CPackConfig.cmake" -B "$work" -G TGZ
  mkdir "$work/tarball"
  tar -xf "$work"/libfundal*.tar.gz -C "$work/tarball"
  use_prefix "$work/tarball"
  make_and_run permute howto

  if ! command -v dpkg-deb >/dev/null; then
    echo "skipped the .deb: this system has no dpkg"
    return
  fi
  cpack --config "$build_dir/CPackConfig.cmake" -B "$work" -G DEB
  dpkg-deb --extract "$work"/libfundal*.deb "$work/deb"
  rm -r permute howto "$work/tarball"
  use_prefix "$work/deb/usr"
  make_and_run permute howto
  if has_channel; then
    make channel_solver
    ./channel_solver 8 5
  fi
}

# For compilers that have no modules installed.
way_sources() {
  install_and_move
  sed "s|^|$prefix/share/fundal/fortran/|" "$prefix/share/fundal/fortran/fundal-fortran.txt" | xargs "$FC" -c
  "$FC" howto.f90 fundal*.o -L"$libdir" -Wl,-rpath,"$libdir" -lfundal -o howto
  ./howto
}

# What nvfortran, ifx or Cray's compiler is known to refuse.
way_plain_sources() {
  install_and_move
  local plain=$prefix/share/fundal/fortran/plain refused='select rank|\(\.\.\)|\brank\([a-z]|has_device_addr|^#define.*!'
  grep -qE "$refused" "$plain"/../fundal_mirrors.f90
  if grep -E "$refused" "$plain"/*.f90 "$prefix"/include/fundal/{fundal_heap.F90,fundal_generics.H}; then exit 1; fi
  (cd "$plain" && xargs ls <fundal-fortran.txt)
}

way_exports() {
  install_and_move
  nm --dynamic --defined-only --format=just-symbols --without-symbol-versions "$libdir/libfundal.so" |
    grep -vE '^(_Z[A-Z]*6fundal|FUNDAL_)' | sort >exported
  cat "$prefix"/include/fundal{,_bindings,_gomp}.h | grep -v ^typedef |
    sed -nE 's/^[a-z][a-z0-9_* ]+ (fundal_[a-z_]+)[(;].*/\1/p' | sort >declared
  diff declared exported
  readelf --dynamic "$libdir/libfundal.so" | grep -E 'SONAME|NEEDED' | tee linked
  grep -F libfundal.so.2 linked
  if grep -E 'cuda|hip|fortran|gomp|hdf5|mpi|fmt|spdlog' linked; then exit 1; fi
}

"way_$1"
