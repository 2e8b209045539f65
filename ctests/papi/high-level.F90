! SPDX-License-Identifier: BSD-3-Clause
! The regions of high-level.c, through PAPI's Fortran interface.
program high_level
  use iso_c_binding
#ifdef WITH_MPI
  use mpi
#endif
  implicit none
#include "f90papi.h"
  interface
    type(c_ptr) function valloc(size) bind(c)
      import
      integer(c_size_t), value :: size
    end function
    integer(c_int) function madvise(address, size, advice) bind(c)
      import
      type(c_ptr), value :: address
      integer(c_size_t), value :: size
      integer(c_int), value :: advice
    end function
  end interface
  integer, parameter :: team = 3
  integer :: rank = 0, member
#ifdef WITH_MPI
  integer :: level, ignored

  call MPI_Init_thread(MPI_THREAD_FUNNELED, level, ignored)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ignored)
#endif
  !$omp parallel do num_threads(team) schedule(static, 1)
  do member = 0, team - 1
    call run_regions(500 * (1 + member + team * rank), achar(iachar('0') + member))
  end do
#ifdef WITH_MPI
  call MPI_Finalize(ignored)
#endif

contains

  subroutine run_regions(amount, digit)
    integer, intent(in) :: amount
    character, intent(in) :: digit
    integer(c_size_t), parameter :: largest_page = 65536
    type(c_ptr) :: page
    integer :: round, status

    page = valloc(largest_page)
    call PAPIF_hl_region_begin('outer_' // digit, status)
    call expect_ok(status)
    call work(page, amount)
    call PAPIF_hl_read('outer_' // digit, status)
    call expect_ok(status)
    do round = 1, 2
      call PAPIF_hl_region_begin('inner_' // digit, status)
      call expect_ok(status)
      call work(page, 2 * amount)
      call PAPIF_hl_region_end('inner_' // digit, status)
      call expect_ok(status)
    end do
    call PAPIF_hl_region_end('outer_' // digit, status)
    call expect_ok(status)
  end subroutine

  subroutine work(page, amount)
    type(c_ptr), intent(in) :: page
    integer, intent(in) :: amount
    integer(c_int), parameter :: madv_dontneed = 4
    integer(c_int8_t), pointer, volatile :: byte
    integer :: i

    call c_f_pointer(page, byte)
    do i = 1, amount
      if (madvise(page, 1_c_size_t, madv_dontneed) /= 0) error stop 'madvise failed'
      byte = 1
    end do
  end subroutine

  subroutine expect_ok(status)
    integer, intent(in) :: status
    if (status /= PAPI_OK) error stop 'a call of the high-level API failed'
  end subroutine
end program
