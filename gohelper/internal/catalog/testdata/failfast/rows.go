// Package sample is an ordinary package with helpers for tests.
package sample

import "fmt"

// Reporter is the part of a test that the helpers need.
type Reporter interface{ Errorf(string, ...interface{}) }

// Row fails, and shows that it ran.
func Row(t Reporter) {
	fmt.Print("[row]")
	t.Errorf("wrong")
}

// Rows is a table of three.
func Rows(t Reporter) {
	for i := 0; i < 3; i++ {
		Row(t)
	}
}

// Present keeps no pointer to its argument, which can therefore stay on the caller's stack.
//
//go:noinline
func Present(t Reporter) (count int) {
	for i := 0; i < 3; i++ {
		if t != nil {
			count++
		}
	}
	return count
}
