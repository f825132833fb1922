! The module of LIKWID's markers, for programs that `use likwid`. A compiled module serves only the
! compiler that made it, so compile this file with the program, and link with libpercore-marker.
module likwid
  implicit none
  interface
    subroutine likwid_markerInit()
    end subroutine
    subroutine likwid_markerThreadInit()
    end subroutine
    subroutine likwid_markerClose()
    end subroutine
    subroutine likwid_markerNextGroup()
    end subroutine
    subroutine likwid_markerRegisterRegion(tag)
      character(*), intent(in) :: tag
    end subroutine
    subroutine likwid_markerStartRegion(tag)
      character(*), intent(in) :: tag
    end subroutine
    subroutine likwid_markerStopRegion(tag)
      character(*), intent(in) :: tag
    end subroutine
    subroutine likwid_markerResetRegion(tag)
      character(*), intent(in) :: tag
    end subroutine
    subroutine likwid_markerGetRegion(tag, event_count, events, seconds, calls)
      character(*), intent(in) :: tag
      integer, intent(inout) :: event_count
      double precision, intent(out) :: events(*), seconds
      integer, intent(out) :: calls
    end subroutine
  end interface
end module
