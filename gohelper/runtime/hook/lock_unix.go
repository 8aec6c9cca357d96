//go:build go1.21 && unix

package hook

import "syscall"

// lock goes on without the lock if the file cannot be opened. The engine then sees tests disturb each other.
func lock(path string) (unlock func()) {
	file, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_CREAT|syscall.O_CLOEXEC, 0o644)
	if err != nil {
		return func() {}
	}
	for syscall.Flock(file, syscall.LOCK_EX) == syscall.EINTR {
	}
	return func() { syscall.Close(file) }
}
