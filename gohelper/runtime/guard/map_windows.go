//go:build go1.21

package guard

import (
	"syscall"
	"unsafe"
)

func openFile(path string, creation uint32) (syscall.Handle, error) {
	name, err := syscall.UTF16PtrFromString(path)
	if err != nil {
		return syscall.InvalidHandle, err
	}
	const sharing = syscall.FILE_SHARE_READ | syscall.FILE_SHARE_WRITE | syscall.FILE_SHARE_DELETE
	return syscall.CreateFile(name, syscall.GENERIC_READ|syscall.GENERIC_WRITE, sharing, nil, creation, syscall.FILE_ATTRIBUTE_NORMAL, 0)
}

func mapRecord(path string) *Record {
	file, err := openFile(path, syscall.OPEN_EXISTING)
	if err != nil {
		return nil
	}
	defer syscall.CloseHandle(file)
	mapping, err := syscall.CreateFileMapping(file, nil, syscall.PAGE_READWRITE, 0, 0, nil)
	if err != nil {
		return nil
	}
	defer syscall.CloseHandle(mapping)
	address, err := syscall.MapViewOfFile(mapping, syscall.FILE_MAP_WRITE, 0, 0, recordSize)
	if err != nil {
		return nil
	}
	return *(**Record)(unsafe.Pointer(&address))
}

func createFile(path string) bool {
	file, err := openFile(path, syscall.OPEN_ALWAYS)
	return err == nil && syscall.CloseHandle(file) == nil
}

func possibleLeaders() []int {
	parent := syscall.Getppid()
	return []int{syscall.Getpid(), parent, parentOf(parent)}
}
