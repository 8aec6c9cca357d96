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
		// Where even that cannot be said, as in a container, failing the test is the only way to tell it.
		if !createFile(RecordDirectory + "/lost") {
			println("go-mutants: this program has guards, but cannot reach their record")
			syscall.Exit(1)
		}
		return new(Record)
	}
	if record.Leader == 0 {
		record.Leader = uint32(syscall.Getpid())
		endWithEngine()
		active, _ := syscall.Getenv("GO_MUTANTS_ACTIVE")
		switchOn(record, active)
	}
	return record
}

// switchOn takes slots with commas between them.
//
//go:norace
func switchOn(record *Record, slots string) {
	for at := range []byte(slots) {
		if at > 0 && slots[at-1] != ',' {
			continue
		}
		if slot, ok := parseNumber(slots[at:]); ok && slot < Slots {
			record.Armed[slot] = Active
			ActiveSlots = append(ActiveSlots, uint32(slot))
		}
	}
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
