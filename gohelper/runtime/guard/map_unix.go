//go:build go1.21 && unix

package guard

import (
	"syscall"
	"unsafe"
)

func mapRecord(path string) *Record {
	file, err := syscall.Open(path, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(file)
	bytes, err := syscall.Mmap(file, 0, int(recordSize), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err != nil {
		return nil
	}
	return (*Record)(unsafe.Pointer(&bytes[0]))
}

func createFile(path string) bool {
	file, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_CREAT|syscall.O_CLOEXEC, 0o644)
	return err == nil && syscall.Close(file) == nil
}

// possibleLeaders lists this process, its group's leader and as many ancestors as can be known.
func possibleLeaders() []int {
	group, _ := syscall.Getpgid(0)
	ids := []int{syscall.Getpid(), group}
	for id := syscall.Getppid(); id > 1; id = parentOf(id) {
		ids = append(ids, id)
	}
	return ids
}
