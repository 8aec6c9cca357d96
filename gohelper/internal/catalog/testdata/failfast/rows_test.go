// The name of each test ends in the number of rows that it runs when it is to stop at its first failure.
package sample

import (
	"fmt"
	"sync"
	"testing"

	"example.test/sample/testify/suite"
)

var three = make([]int, 3)

func TestOwnT1(t *testing.T) {
	for range three {
		Row(t)
	}
}

func throughTB(tb testing.TB) {
	for range three {
		Row(tb)
	}
}

func TestTB1(t *testing.T) { throughTB(t) }

func TestOrdinaryPackage1(t *testing.T) { Rows(t) }

func TestLocalClosure1(t *testing.T) {
	check := func() {
		for range three {
			Row(t)
		}
	}
	func() { check() }()
}

func TestClosureCalledAtOnce1(t *testing.T) {
	func() {
		for range three {
			Row(t)
		}
	}()
}

func TestBesideAMock1(t *testing.T) {
	mock := new(testing.T)
	for range three {
		mock.Fail()
		Row(t)
	}
}

func TestMock3(t *testing.T) { Rows(new(testing.T)) }

type wrapper struct{ *testing.T }

func TestWrapper3(t *testing.T) { Rows(wrapper{t}) }

func TestShadowed3(t *testing.T) {
	real := wrapper{t}
	for t := range three {
		_ = t
		Row(real)
	}
}

func TestOtherGoroutine3(t *testing.T) {
	done := make(chan bool)
	go func() { defer close(done); Rows(t) }()
	<-done
}

func TestParentInASubtest3(t *testing.T) { t.Run("child", func(*testing.T) { Rows(t) }) }

func TestCleanUp3(t *testing.T) { t.Cleanup(func() { Rows(t) }) }

func TestAfterFatal3(t *testing.T) {
	defer Rows(t)
	t.FailNow()
}

func TestDuringAPanic3(t *testing.T) {
	defer func() { _ = recover() }()
	defer Rows(t)
	panic("wrong")
}

func TestDeferredClosure3(t *testing.T) {
	defer func() {
		for range three {
			Row(t)
		}
	}()
}

func TestCallback3(t *testing.T) {
	new(sync.Once).Do(func() {
		for range three {
			Row(t)
		}
	})
}

var hooks struct{ later func() }

func TestStoredClosure3(t *testing.T) {
	hooks.later = func() {
		for range three {
			Row(t)
		}
	}
	hooks.later()
}

func TestReassigned3(t *testing.T) {
	var current Reporter
	check := func() {
		for range three {
			Row(current)
		}
	}
	current = t
	check()
}

type rowSuite struct{ *suite.Suite }

func (s *rowSuite) rows() {
	for range three {
		Row(s.T())
	}
}

func (s *rowSuite) TearDownTest() { s.rows() }

func (s *rowSuite) withoutT() {
	for range three {
		fmt.Print("[row]", s == nil)
	}
}

func TestSuiteMethod1(t *testing.T) { (&rowSuite{suite.Of(t)}).rows() }

func TestSuiteSubtest1(t *testing.T) {
	s := &rowSuite{suite.Of(t)}
	s.Run("child", func() {
		for range three {
			Row(s.T())
		}
	})
}

func TestSuiteTearDown3(t *testing.T) { (&rowSuite{suite.Of(t)}).TearDownTest() }

func TestSuiteWithoutT3(t *testing.T) { new(rowSuite).withoutT() }

type counter struct{ failures int }

func (c *counter) Errorf(string, ...interface{}) { c.failures++ }

// It runs a row for each allocation.
func TestAllocations0(t *testing.T) {
	for range make([]int, int(testing.AllocsPerRun(10, func() { Present(new(counter)) }))) {
		fmt.Print("[row]")
	}
}
