//go:build go1.21

package guard

import (
	"syscall"
	"unsafe"
)

// RecordDirectory holds the records of the run that built this program. The engine fills it in.
const RecordDirectory = "RECORD_DIRECTORY"

//go:norace
func attach() *Record {
	var record *Record
	if path, ok := syscall.Getenv("GO_MUTANTS_RECORD"); ok {
		record = mapRecord(path)
	} else {
		record = recordOfAncestor()
	}
	if record == nil {
		// The engine must learn that some code ran where no mutant could be switched on.
		createFile(RecordDirectory + "/lost")
		return new(Record)
	}
	if record.Leader == 0 {
		record.Leader = uint32(syscall.Getpid())
		endWithEngine()
		active, _ := syscall.Getenv("GO_MUTANTS_ACTIVE")
		if slot, ok := parseNumber(active); ok && slot < Slots {
			record.Armed[slot] = Active
		}
	}
	return record
}

// recordOfAncestor finds the run of a process that was started with a cleared environment.
//
//go:norace
func recordOfAncestor() *Record {
	relatives := possibleLeaders()
	for number := 0; ; number++ {
		record := mapRecord(RecordDirectory + "/" + formatNumber(number))
		if record == nil {
			return nil
		}
		for _, id := range relatives {
			if id != 0 && uint32(id) == record.Leader {
				return record
			}
		}
	}
}

const recordSize = unsafe.Sizeof(Record{})

// parseNumber and formatNumber spare an import of strconv: each import delays the initialisation
// of the user's packages, and so could reorder it.
func parseNumber(text string) (number int, ok bool) {
	for _, digit := range []byte(text) {
		if digit < '0' || digit > '9' {
			break
		}
		number, ok = number*10+int(digit-'0'), true
	}
	return number, ok
}

func formatNumber(number int) string {
	digit := string(rune('0' + number%10))
	if number < 10 {
		return digit
	}
	return formatNumber(number/10) + digit
}
