!> What the Fortran layer's full form needs of a compiler, and its plain form does not.
program assumed_rank_probe
  use, intrinsic :: iso_c_binding, only: c_associated, c_loc
  implicit none
  real, target :: a(2) = 0

  call take_any(a, a)

contains

  subroutine take_any(polymorphic, untyped)
    class(*), intent(in), optional :: polymorphic(..)
    type(*), intent(in), optional, target :: untyped(..)

    select rank (polymorphic)
    rank (1)
      print *, size(polymorphic)
    end select
    print *, rank(polymorphic), c_associated(c_loc(untyped))
  end subroutine take_any

end program assumed_rank_probe
