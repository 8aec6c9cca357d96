//go:build go1.21

package hook

import (
	"reflect"
	"runtime/debug"
	"strings"
	"sync"
	"unsafe"
)

// fingerprint stands for all that a variable leads to.
type fingerprint struct {
	// shape counts a map only by its length, and entries holds the rest if hasEntries is set.
	shape, entries uint64
	hasEntries     bool
	// local stands for addresses and files' times, which show a change but are not the same in another process.
	local uint64
	// isUnreadable is set for a variable that leads to too much, or to memory that is not mapped.
	isUnreadable bool
	// isPartial is set for one that leads to something whose content it leaves out, such as a closure.
	isPartial bool
}

func (f fingerprint) matches(other fingerprint) bool {
	return f.isUnreadable == other.isUnreadable && f.shape == other.shape && f.local == other.local &&
		(f.entries == other.entries || !f.hasEntries || !other.hasEntries)
}

// walkLimit bounds the values visited for one variable, and with them the depth of recursion.
const walkLimit = 1 << 10

// bytesPerVisit is how much plain data counts as one value.
const bytesPerVisit = 64

func lookAtVariable(pointer any) func(bool) fingerprint {
	value := reflect.ValueOf(pointer).Elem()
	return func(mayReadMaps bool) (found fingerprint) {
		// A pointer may lead into a mapped file, or to memory that has since been unmapped.
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		defer func() { found.isUnreadable = found.isUnreadable || recover() != nil }()
		w := walker{mayReadMaps: mayReadMaps}
		shape := w.hash(value)
		if w.visits > walkLimit {
			// Where the walk was cut short depends on the order of maps.
			return fingerprint{isUnreadable: true}
		}
		return fingerprint{shape: shape, entries: w.entries, hasEntries: mayReadMaps, local: w.local, isPartial: w.isPartial}
	}
}

type walker struct {
	mayReadMaps bool
	entries     uint64
	local       uint64
	visits      uintptr
	isPartial   bool
	// path holds the pointers that lead to the value in hand, so that a cycle ends.
	path []unsafe.Pointer
}

func mix(sum, value uint64) uint64 {
	sum = (sum ^ value) * 0x9e3779b97f4a7c15
	return sum ^ sum>>29 + 1
}

// hashBytes has no seed, unlike the standard library's quick hash, so that two processes agree.
func hashBytes(bytes string) uint64 {
	sum := uint64(len(bytes))
	for ; len(bytes) >= 8; bytes = bytes[8:] {
		sum = mix(sum, uint64(bytes[0])|uint64(bytes[1])<<8|uint64(bytes[2])<<16|uint64(bytes[3])<<24|
			uint64(bytes[4])<<32|uint64(bytes[5])<<40|uint64(bytes[6])<<48|uint64(bytes[7])<<56)
	}
	for i := 0; i < len(bytes); i++ {
		sum = mix(sum, uint64(bytes[i]))
	}
	return sum
}

func (w *walker) hashMemory(start unsafe.Pointer, size uintptr) uint64 {
	if w.visits += size / bytesPerVisit; w.visits > walkLimit {
		return 0
	}
	return hashBytes(unsafe.String((*byte)(start), size))
}

// hash takes an addressable value.
func (w *walker) hash(value reflect.Value) uint64 {
	if w.visits++; w.visits > walkLimit {
		return 0
	}
	address := unsafe.Pointer(value.UnsafeAddr())
	switch kind := value.Kind(); {
	case isNumber(kind):
		return w.hashMemory(address, value.Type().Size())
	case kind == reflect.String:
		text := *(*string)(address)
		return w.hashMemory(unsafe.Pointer(unsafe.StringData(text)), uintptr(len(text)))
	case kind == reflect.Struct:
		return w.hashStruct(value)
	case kind == reflect.Array || kind == reflect.Slice:
		return w.hashElements(value)
	case value.IsNil():
		return 0
	case kind == reflect.Pointer:
		return w.hashTarget(value)
	}
	// This view of the value may be copied even if it is an unexported field.
	switch value = reflect.NewAt(value.Type(), address).Elem(); value.Kind() {
	case reflect.Interface:
		return mix(hashBytes(value.Elem().Type().String()), w.hashCopy(value.Elem()))
	case reflect.Map:
		return w.hashMap(value)
	}
	w.isPartial = true
	switch value.Kind() {
	case reflect.Chan:
		return uint64(value.Len())
	case reflect.UnsafePointer:
		w.local += mix(1, uint64(value.Pointer()))
		return 1
	}
	// What a function has captured cannot be seen.
	return uint64(value.Pointer())
}

func isNumber(kind reflect.Kind) bool { return kind <= reflect.Complex128 }

func (w *walker) hashCopy(value reflect.Value) uint64 {
	copied := reflect.New(value.Type()).Elem()
	copied.Set(value)
	return w.hash(copied)
}

var (
	syncMap  = reflect.TypeOf((*sync.Map)(nil)).Elem()
	syncPool = reflect.TypeOf((*sync.Pool)(nil)).Elem()
)

// isNoise is true of caches and the runtime's own tables, which change with use and decide nothing.
func isNoise(kind reflect.Type) bool {
	switch kind.PkgPath() {
	case "regexp", "reflect", "testing", "os", "internal/abi", "internal/poll":
		return true
	}
	return kind == syncPool
}

func (w *walker) hashStruct(value reflect.Value) (sum uint64) {
	switch kind := value.Type(); {
	case kind == syncMap:
		(*sync.Map)(unsafe.Pointer(value.UnsafeAddr())).Range(func(key, element any) bool {
			sum += mix(w.hash(reflect.ValueOf(&key).Elem()), w.hash(reflect.ValueOf(&element).Elem()))
			return w.visits <= walkLimit
		})
		return sum
	case isNoise(kind):
		w.isPartial = true
		return 0
	case kind.PkgPath() == "sync/atomic" && strings.HasPrefix(kind.Name(), "Pointer["):
		// Its first field is an empty array of the type that it holds, so it has the layout of one such pointer.
		return w.hash(reflect.NewAt(kind.Field(0).Type.Elem(), unsafe.Pointer(value.UnsafeAddr())).Elem())
	}
	for i := 0; i < value.NumField(); i++ {
		sum = mix(sum, w.hash(value.Field(i)))
	}
	return sum
}

func (w *walker) hashElements(value reflect.Value) (sum uint64) {
	if element := value.Type().Elem(); isNumber(element.Kind()) && value.Len() > 0 {
		return w.hashMemory(unsafe.Pointer(value.Index(0).UnsafeAddr()), uintptr(value.Len())*element.Size())
	}
	for i := 0; i < value.Len() && w.visits <= walkLimit; i++ {
		sum = mix(sum, w.hash(value.Index(i)))
	}
	return sum
}

func (w *walker) hashTarget(pointer reflect.Value) uint64 {
	for depth, earlier := range w.path {
		if earlier == pointer.UnsafePointer() {
			return uint64(depth)
		}
	}
	w.path = append(w.path, pointer.UnsafePointer())
	sum := mix(1, w.hash(pointer.Elem()))
	w.path = w.path[:len(w.path)-1]
	return sum
}

func (w *walker) hashMap(value reflect.Value) uint64 {
	w.isPartial = w.isPartial || !w.mayReadMaps
	for entries := value.MapRange(); w.mayReadMaps && w.visits <= walkLimit && entries.Next(); {
		entry := mix(w.hashCopy(entries.Key()), w.hashCopy(entries.Value()))
		w.entries += entry
	}
	return uint64(value.Len())
}
