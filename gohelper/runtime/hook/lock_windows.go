//go:build go1.21

package hook

import (
	"syscall"
	"time"
)

const errorSharingViolation syscall.Errno = 32

// lock opens the file and shares it with no one. It goes on without the lock if that fails for another reason.
func lock(path string) (unlock func()) {
	name, _ := syscall.UTF16PtrFromString(path)
	for {
		file, err := syscall.CreateFile(name, syscall.GENERIC_WRITE, 0, nil, syscall.OPEN_ALWAYS, syscall.FILE_ATTRIBUTE_NORMAL, 0)
		if err == nil {
			return func() { syscall.CloseHandle(file) }
		} else if err != errorSharingViolation {
			return func() {}
		}
		time.Sleep(10 * time.Millisecond)
	}
}
