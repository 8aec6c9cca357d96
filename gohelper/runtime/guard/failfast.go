//go:build go1.21

package guard

import "unsafe"

// EndIfFailed is set by the test hook, which other packages cannot import, since it imports testing.
var EndIfFailed func(reporter any)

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
	if EndIfFailed != nil {
		words := *(*[2]uintptr)(unsafe.Pointer(&reporter))
		EndIfFailed(*(*any)(unsafe.Pointer(&words)))
	}
}
