! Fortran's descriptors, in each way that an array reaches a region. It stops at the first failure.
module fields
  implicit none
  real, allocatable :: density(:, :)
  !$omp declare target(density)
  type :: grid
    integer :: n
    real, pointer :: h(:)
    real, pointer :: p(:) => null()
  end type
contains
  subroutine enter(a)
    real :: a(:)
    !$omp target enter data map(to: a)
  end subroutine

  subroutine leave(a)
    real :: a(:)
    !$omp target exit data map(from: a)
  end subroutine

  subroutine scale(a, factor)
    real :: a(:)
    real, optional :: factor
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, size(a)
      if (present(factor)) a(i) = a(i) * factor
    end do
  end subroutine

  subroutine increment(a, s)
    real, allocatable :: a(:)
    integer, pointer :: s
    !$omp target map(tofrom: a(0:2), s)
    a(1) = a(1) + lbound(a, 1)
    s = s + 1
    !$omp end target
  end subroutine

  real function total()
    !$omp declare target
    total = sum(density)
  end function

  real function total_on_device()
    real :: found
    !$omp target map(from: found)
    found = total()
    !$omp end target
    total_on_device = found
  end function
end module

program arrays
  use fields
  use omp_lib
  implicit none
  real, allocatable :: a(:)
  real :: b(7)
  integer, pointer :: s
  type(grid) :: g
  integer :: n

  allocate(a(-2:5), s)
  a = 1
  b = 2
  s = 4
  call enter(a)
  call enter(b)
  call scale(a, 3.0)
  call scale(b, 5.0)
  call scale(b)
  call leave(a)
  call leave(b)
  if (any(a /= 3) .or. any(b /= 10)) stop 1
  call increment(a, s)
  if (a(1) /= 1 .or. s /= 5) stop 2

  do n = 2, 3
    allocate(density(n, n))
    density = 1
    !$omp target enter data map(to: density)
    if (total_on_device() /= n * n) stop 3
    !$omp target exit data map(delete: density)
    deallocate(density)
  end do

  g%n = 4
  allocate(g%h(4), g%p(4))
  g%h = 1
  g%p = 2
  !$omp target enter data map(to: g)
  !$omp target enter data map(to: g%h, g%p)
  !$omp target
  g%h(g%n) = g%h(1) + g%p(2)
  !$omp end target
  !$omp target exit data map(from: g%h, g%p)
  !$omp target exit data map(release: g)
  if (g%h(4) /= 3) stop 4
  !$omp target map(tofrom: g%p)
  g%p(1) = 9
  !$omp end target
  if (g%p(1) /= 9) stop 5
  !$omp target enter data map(to: g%p)
  !$omp target exit data map(from: g%p)

  print '(a)', 'before'
  !$omp target
  print '(a,l1)', 'on the host: ', omp_is_initial_device()
  !$omp end target
  print '(a)', 'after'
end program
