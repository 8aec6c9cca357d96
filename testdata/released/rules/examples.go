// Package examples has a line for each rule, from which docs/rules.md is generated. It is not
// formatted, so that each example stays on one line.
package examples

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

type Size struct{ W, H int }

var (
	a, b, n, i int
	x, y       float64
	p, q, ok   bool
	s          string
	err        error
	items      []int
	index      map[string]int
	size       Size
	c          chan int
	due, now   time.Time
	mu         sync.RWMutex
	wg         sync.WaitGroup
	ctx        context.Context
	run        func()
	use        func(any)
	fetch      func(context.Context)
)

func operators() {
	ok = true // true-to-false
	ok = false // false-to-true
	ok = !p // remove-negation
	ok = p && q // and-to-or and-operand-to-true
	ok = p || q // or-to-and or-operand-to-false
	ok = a == b // eq-to-neq
	ok = a != b // neq-to-eq
	ok = a < b // lt-to-le lt-to-ge
	ok = a <= b // le-to-lt le-to-gt
	ok = a > b // gt-to-ge gt-to-le
	ok = a >= b // ge-to-gt ge-to-lt
	n = a + b // add-to-sub
	n = a - b // sub-to-add minus-to-plus
	n = a * b // mul-to-div
	n = a / b // div-to-mul
	n = a % b // rem-to-mul
	x = x + y // fadd-to-fsub
	x = x - y // fsub-to-fadd
	x = x * y // fmul-to-fdiv
	x = x / y // fdiv-to-fmul
	n = a & b // band-to-bor
	n = a | b // bor-to-band
	n = a ^ b // xor-to-band
	n = a << b // shl-to-shr
	n = a >> b // shr-to-shl
	n = a &^ b // andnot-to-band
	n = -a // neg-to-pos
	n = +a // pos-to-neg
	use(^a) // complement-to-address
	n += a // add-assign-to-sub-assign compound-assign-to-assign
	n -= a // sub-assign-to-add-assign
	n *= a // mul-assign-to-div-assign
	n /= a // div-assign-to-mul-assign
	n %= a // rem-assign-to-mul-assign
	n &= a // band-assign-to-bor-assign
	n |= a // bor-assign-to-band-assign
	n ^= a // xor-assign-to-band-assign
	n <<= a // shl-assign-to-shr-assign
	n >>= a // shr-assign-to-shl-assign
	n &^= a // andnot-assign-to-band-assign
	n++ // incr-to-decr
	n-- // decr-to-incr
}

func values() {
	n = 10 // integer-plus-one integer-minus-one
	x = 2.5 // float-plus-one float-minus-one negate-float
	ok = s == "yes" // empty-compared-string
	s = s[a:b] // slice-low-plus-one slice-high-minus-one
	size = Size{W: a, H: b} // drop-field
	n, ok = index[s] // ok-to-true ok-to-false
}

func calls(yield func(int) bool) {
	if !yield(n) { return } // ignore-yield-result
	n = min(a, b) // min-to-max
	n = max(a, b) // max-to-min
	ok = now.Before(due) // before-to-after
	ok = now.After(due) // after-to-before
	ok = strings.HasPrefix(s, "/") // prefix-to-suffix
	ok = strings.HasSuffix(s, "/") // suffix-to-prefix
	ok = errors.Is(err, io.EOF) // errors-is-to-eq
	err = fmt.Errorf("read: %w", err) // wrap-verb-to-value
	fetch(ctx) // context-to-background context-to-nil
	use(recover()) // recover-to-nil
	go run() // go-to-call
	{ defer run() } // defer-to-call delete-defer
	mu.Lock(); n++; mu.Unlock() // remove-lock lock-to-rlock
	{ wg.Wait() } // delete-wait
}

func flow() {
	{ run() } // delete-call-statement
	{ n = a } // delete-assignment
	{ n++ } // delete-incdec
	if a < b { run() } // negate-condition condition-to-true condition-to-false empty-if-body
	if p { n++ } else { n-- } // empty-else-body
	if err != nil { run() } // nil-error-branch
	for i < n { i++ } // negate-loop-condition loop-condition-to-false loop-once
	for range items { run() } // skip-range-body
	switch n { case 1: run() } // empty-case-body
	switch n { case 1, 2: run() } // drop-case-value
	switch n { case 1: run(); default: } // remove-switch-case
	select { case <-c: run(); default: } // remove-select-case remove-select-default
rows:
	for range items {
		for range items {
			if p { break } // break-to-continue
			if q { continue } // continue-to-break
			if ok { break rows } // drop-label
		}
	}
}

func results() {
	use(func() int {
		return n // return-zero-numeric
	})
	use(func() string {
		return s // return-empty-string
	})
	use(func() bool {
		return ok // return-true return-false
	})
	use(func() error {
		return err // return-err-to-nil
	})
	use(func() []int {
		return items // return-nil return-empty-slice
	})
	use(func() map[string]int {
		return index // return-empty-map
	})
	use(func() Size {
		return size // return-zero-struct
	})
}
