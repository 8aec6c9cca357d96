//go:build go1.21

package guard

import "unsafe"

// The test hook sets these. Other packages cannot import it, since it imports testing.
var (
	EndFailed func(reporter any)
	// TestType is the first word of an interface that holds a *testing.T, and FailedOffset is where a T says that it failed.
	TestType, FailedOffset uintptr
)

// StopIfFailed starts each loop body that has at hand what may be a *testing.T. The verdict is settled
// once a test has failed, and the rest of a large table can take far longer than its start.
//
//go:norace
func StopIfFailed(reporter any) {
	if Shared.Stopping == StopAtFailure {
		askHook(reporter)
	}
}

// askHook hides the value from escape analysis, which would move it to the heap even in a run that never
// comes here. The hook keeps no pointer to anything but a running test, which is on the heap anyway.
//
//go:norace
//go:noinline
func askHook(reporter any) {
	words := (*[2]uintptr)(unsafe.Pointer(&reporter))
	kind, address := words[0], words[1]
	// The method Failed takes a lock, which costs more than a turn of many a loop.
	if kind != TestType || address == 0 || !*(*bool)(unsafe.Add(*(*unsafe.Pointer)(unsafe.Pointer(&address)), FailedOffset)) {
		return
	}
	hidden := [2]uintptr{kind, address}
	EndFailed(*(*any)(unsafe.Pointer(&hidden)))
}
