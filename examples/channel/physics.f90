!> Slightly compressible flow between walls at z = -1 and z = 1, driven along x, and periodic in x and y.
!> The grid is staggered: pressure lies at the centre of a cell, and each velocity on its upper face. Indices are global.
module channel_physics
  use, intrinsic :: iso_fortran_env, only: real64
  implicit none

  integer, parameter :: U = 1, V = 2, W = 3, P = 4, NX = 16, NY = 8
  real(real64), parameter :: PI = 4*atan(1.0_real64), DX = 2*PI/NX, DY = PI/NY, STRETCH = 1.2_real64
  real(real64), parameter :: VISCOSITY = 0.1_real64, FORCE = 2*VISCOSITY, SOUND = 5, COURANT = 0.8_real64

  real(real64), allocatable :: x(:), y(:), z(:)       ! where U lies
  real(real64), allocatable :: dz(:)                  ! the heights of the cells
  real(real64), allocatable, target :: q(:, :, :, :)  ! (i, j, k, variable), with one ghost layer
  real(real64), allocatable :: acceleration(:, :, :, :)
  real(real64), allocatable :: rates(:, :, :)         ! one over the longest stable step in each cell
  real(real64), allocatable :: sums(:, :, :)          ! (k, variable, power): over each plane, of q and of its square
  real(real64), allocatable :: integrals(:, :, :)     ! of the sums over time
  real(real64) :: fastest = 0, time = 0               ! the highest rate on any rank sets the step
  integer, private :: i0, i1, j0, j1, k0, k1, nz

contains

  !> This rank has the cells from first to last. The fluid starts at rest, but for a small disturbance.
  subroutine set_up(layers, first, last)
    integer, intent(in) :: layers, first(3), last(3)
    real(real64) :: faces(0:layers)
    integer :: i, j, k

    nz = layers
    i0 = first(1); j0 = first(2); k0 = first(3)
    i1 = last(1); j1 = last(2); k1 = last(3)
    faces = [(tanh(STRETCH*(2*k - nz)/nz)/tanh(STRETCH), k=0, nz)]
    x = [(i*DX, i=1, NX)]
    y = [((j - 0.5_real64)*DY, j=1, NY)]
    z = (faces(1:) + faces(:nz - 1))/2
    allocate (dz(0:nz + 1))
    dz(1:nz) = faces(1:) - faces(:nz - 1)
    dz(0) = dz(1) ! a ghost cell is the mirror image of its neighbour
    dz(nz + 1) = dz(nz)

    allocate (q(i0 - 1:i1 + 1, j0 - 1:j1 + 1, k0 - 1:k1 + 1, U:P), acceleration(i0:i1, j0:j1, k0:k1, U:W), &
              rates(i0:i1, j0:j1, k0:k1), sums(nz, U:P, 2), integrals(nz, U:P, 2), source=0.0_real64)
    do concurrent(i=i0:i1, j=j0:j1, k=k0:k1)
      q(i, j, k, U) = 0.01_real64*(1 - z(k)**2)*(1 + z(k))*sin(x(i) + 2*y(j))
    end do
  end subroutine set_up

  subroutine find_rates()
    integer :: i, j, k

    !$acc parallel loop collapse(3) present(q, dz, rates) async(1)
    do k = k0, k1
      do j = j0, j1
        do i = i0, i1
          rates(i, j, k) = (abs(q(i, j, k, U)) + SOUND)/DX + (abs(q(i, j, k, V)) + SOUND)/DY &
            + (abs(q(i, j, k, W)) + SOUND)/dz(k) + 2*VISCOSITY*(1/DX**2 + 1/DY**2 + 1/dz(k)**2)
        end do
      end do
    end do
  end subroutine find_rates

  !> The balance of momentum for the box around each velocity c: two faces along each axis a.
  subroutine find_acceleration()
    real(real64) :: total, gap, width, below, above, carrier
    integer :: i, j, k, c, ci, cj, ck, a, ai, aj, ak, side, l, m, n

    !$acc parallel loop collapse(4) present(q, dz, acceleration) async(1)
    do c = U, W
      do k = k0, k1
        do j = j0, j1
          do i = i0, i1
            ci = merge(1, 0, c == U); cj = merge(1, 0, c == V); ck = merge(1, 0, c == W)
            total = merge(FORCE, 0.0_real64, c == U)
            do a = U, W
              ai = merge(1, 0, a == U); aj = merge(1, 0, a == V); ak = merge(1, 0, a == W)
              width = ai*DX + aj*DY + ak*(dz(k) + dz(k + ck))/2
              if (a == c) total = total - (q(i + ai, j + aj, k + ak, P) - q(i, j, k, P))/width
              do side = 0, 1 ! the upper face, then the lower
                l = i - side*ai; m = j - side*aj; n = k - side*ak
                gap = ai*DX + aj*DY + ak*(dz(n + ck) + dz(n + 1))/2
                below = q(l, m, n, c)
                above = q(l + ai, m + aj, n + ak, c)
                carrier = (q(l, m, n, a) + q(l + ci, m + cj, n + ck, a))/2
                total = total + (2*side - 1)*(carrier*(below + above)/2 - VISCOSITY*(above - below)/gap)/width
              end do
            end do
            acceleration(i, j, k, c) = total
          end do
        end do
      end do
    end do
  end subroutine find_acceleration

  subroutine advance_velocity()
    integer :: i, j, k, c

    !$acc parallel loop collapse(4) present(q, acceleration, fastest) async(1)
    do c = U, W
      do k = k0, k1
        do j = j0, j1
          do i = i0, i1
            q(i, j, k, c) = q(i, j, k, c) + COURANT/fastest*acceleration(i, j, k, c)
          end do
        end do
      end do
    end do
  end subroutine advance_velocity

  !> It takes the new velocity, which keeps sound waves stable.
  subroutine advance_pressure()
    real(real64) :: divergence
    integer :: i, j, k

    !$acc parallel loop collapse(3) present(q, dz, fastest) async(1)
    do k = k0, k1
      do j = j0, j1
        do i = i0, i1
          divergence = (q(i, j, k, U) - q(i - 1, j, k, U))/DX + (q(i, j, k, V) - q(i, j - 1, k, V))/DY &
            + (q(i, j, k, W) - q(i, j, k - 1, W))/dz(k)
          q(i, j, k, P) = q(i, j, k, P) - COURANT/fastest*SOUND**2*divergence
        end do
      end do
    end do
  end subroutine advance_pressure

  subroutine advance_time_and_integrals()
    integer :: k, c, power

    !$acc parallel loop collapse(3) present(integrals, sums, fastest, time) async(1)
    do power = 1, 2
      do c = U, P
        do k = 1, nz
          integrals(k, c, power) = integrals(k, c, power) + COURANT/fastest*sums(k, c, power)
          if (k == 1 .and. c == U .and. power == 1) time = time + COURANT/fastest
        end do
      end do
    end do
  end subroutine advance_time_and_integrals

  !> The exact start-up of laminar Poiseuille flow: U at this time, or its mean since the start.
  function poiseuille(averaged) result(speed)
    logical, intent(in) :: averaged
    real(real64) :: speed(nz), wave, age
    integer :: mode

    speed = 1 - z**2
    do mode = 0, 200
      wave = (2*mode + 1)*PI/2
      age = VISCOSITY*wave**2*time
      associate (left => exp(-min(age, 100.0_real64)))
        speed = speed - (-1)**mode*4/wave**3*cos(wave*z)*merge((1 - left)/age, left, averaged)
      end associate
    end do
  end function poiseuille

end module channel_physics
