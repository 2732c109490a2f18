!> FUNDAL's public variables. libfundal.so holds them, so that all the shared objects of a process see the same ones;
!> the object file of this module is therefore left out of the static library.
module fundal_variables
  use, intrinsic :: iso_c_binding, only: c_int32_t, c_int64_t
  implicit none
  private

  integer(c_int32_t), target, public, bind(c, name='fundal_mydev') :: mydev = 0 !< The device. Programs may set it.
  integer(c_int32_t), target, public, bind(c, name='fundal_myhos') :: myhos = 0
  integer(c_int32_t), target, public, bind(c, name='fundal_devtype') :: devtype = 0
  integer(c_int32_t), target, public, bind(c, name='fundal_devs_number') :: devs_number = 0
  integer(c_int64_t), target, public, bind(c, name='fundal_dev_memory_avail') :: dev_memory_avail = 0
  integer(c_int64_t), target, public, bind(c, name='fundal_dev_memory_total') :: dev_memory_total = 0
  integer(c_int32_t), target, public, bind(c, name='fundal_local_comm') :: local_comm = 0 !< Set by mpih_object.
end module fundal_variables
