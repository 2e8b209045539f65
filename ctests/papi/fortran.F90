! SPDX-License-Identifier: BSD-3-Clause
! Counts page faults through PAPI's Fortran interface.
program count_faults
  implicit none
#include "f90papi.h"
  ! A fault in each 64 KiB, the largest base page; or in each 2 MiB, if the kernel hands out huge pages.
  integer, parameter :: stride = 65536, pages = 1024, least = pages / 32 - 1
  integer(kind=1), allocatable, volatile :: memory(:)
  integer(kind=8) :: first(2), second(2)
  integer :: set = PAPI_NULL, status = PAPI_VER_CURRENT
  character(len=PAPI_MAX_STR_LEN) :: name = 'perf::PAGE-FAULTS'

  call PAPIF_library_init(status)
  call expect(status == PAPI_VER_CURRENT, 'initialise')
  call PAPIF_create_eventset(set, status)
  call expect(status == PAPI_OK, 'create a set')
  call PAPIF_add_named_event(set, name, status)
  if (status == PAPI_EPERM) then
    print '(a)', 'skipped: the kernel lets this user count nothing'
    stop 77
  end if
  call expect(status == PAPI_OK, 'add a name that is padded with blanks')
  call PAPIF_add_named_event(set, 'perf::TASK-CLOCK', status)
  call expect(status == PAPI_OK, 'add a second event')
  call PAPIF_add_named_event(set, 'perf::NO-SUCH-EVENT', status)
  call expect(status == PAPI_ENOEVNT, 'refuse an unknown name')

  allocate (memory(stride * pages))
  call count_touches(first)
  call count_touches(second)
  print '(a, 2(1x, i0))', 'page faults at the first and second touch:', first(1), second(1)
  call expect(first(1) >= least .and. first(1) <= pages + 100, 'count the first touch')
  call expect(second(1) < 10 .and. second(2) > 0, 'count the second touch')
  deallocate (memory)
  call PAPIF_shutdown()

contains

  subroutine count_touches(counts)
    integer(kind=8), intent(out) :: counts(2)
    call PAPIF_start(set, status)
    call expect(status == PAPI_OK, 'start')
    memory(::stride) = 1
    call PAPIF_stop(set, counts, status)
    call expect(status == PAPI_OK, 'stop')
  end subroutine

  subroutine expect(holds, action)
    logical, intent(in) :: holds
    character(len=*), intent(in) :: action
    if (holds) return
    print '(3a, i0)', 'failed to ', action, '; the last status was ', status
    stop 1
  end subroutine
end program
