! Only print statements read what the device changed and never copied back.
program printed
  implicit none
  real :: a(4, 3)
  a = 1
  !$omp target map(to: a)
  a(3, 2) = 5
  !$omp end target
  print *, a(1, :), a(2, 2)
  print *, a(3, :)
  print *, a(3, 2)
end program
