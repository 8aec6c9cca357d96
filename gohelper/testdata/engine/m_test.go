package m

import (
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

var _ [Size]int

func TestSum(t *testing.T) {
	if Unchecked(2, 3); Sum(2, 3) != 5 || Limit != 3 {
		t.Fatal("wrong sum")
	}
}

func TestEnvironment(t *testing.T) {
	if os.Getenv("FROM_OPEN")+os.Getenv("FROM_EXEC") == "ab" {
		TestSum(t)
	}
}

func TestRed(t *testing.T) {
	t.Fatal("always", Sum(2, 3))
}

// TestFlaky fails on the first two of each three runs.
func TestFlaky(t *testing.T) {
	runs, _ := os.ReadFile(os.Getenv("NOTE"))
	os.WriteFile(os.Getenv("NOTE"), append(runs, '.'), 0o666)
	if Unchecked(2, 3); len(runs)%3 != 2 {
		t.Fatal("by chance")
	}
}

func TestOutageClash(t *testing.T) {
	if Sum(2, 3); os.Remove(os.Getenv("NOTE")+"/clash") == nil {
		t.Fatal("only once")
	}
}

func TestOutageOfAService(t *testing.T) {
	if _, err := os.Stat(os.Getenv("NOTE") + "/down"); err == nil {
		t.Fatal("the service is down")
	}
}

// TestClashes fails if another process of it is running, as a test with a fixed port does.
func TestClashes(t *testing.T) {
	Unchecked(2, 3)
	if err := os.Mkdir(os.Getenv("NOTE"), 0o777); err != nil {
		t.Fatal(err)
	}
	time.Sleep(50 * time.Millisecond)
	os.Remove(os.Getenv("NOTE"))
}

// TestServer does not notice when its port is taken, and would then ask the server of another process.
func TestServer(t *testing.T) {
	const address = "127.0.0.1:23922"
	if listener, err := net.Listen("tcp", address); err == nil {
		os.WriteFile(os.Getenv("NOTE"), []byte(strconv.Itoa(os.Getpid())), 0o666)
		defer time.Sleep(200 * time.Millisecond)
		go func() {
			for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
				connection.Write([]byte{byte(Sum(2, 3))})
			}
		}()
	}
	got := []byte{0}
	if connection, err := net.Dial("tcp", address); err == nil {
		connection.Read(got)
	}
	if got[0] != 5 {
		t.Fatal("wrong sum")
	}
}

func TestHatesGuards(t *testing.T) {
	if os.Getenv("GO_MUTANTS_RECORD") != "" {
		t.Fatal("as if a guard had allocated")
	}
	TestSum(t)
}

func TestReadsSource(t *testing.T) {
	if text, _ := os.ReadFile("m.go"); strings.Contains(string(text), "a - b") {
		t.Fatal("no subtraction is allowed")
	}
}

func TestHangs(t *testing.T) {
	for Sum(2, 3) != 5 {
		time.Sleep(time.Millisecond)
	}
}

func TestWrites(t *testing.T) {
	if text, _ := os.ReadFile("data.txt"); string(text) != "frozen\n" {
		t.Fatal("another process's write is visible")
	}
	os.WriteFile("data.txt", []byte("changed"), 0o666)
	os.MkdirAll("new/deep", 0o777)
	os.WriteFile("new/deep/file", nil, 0o666)
	os.RemoveAll("other")
}

// TestStays starts a child, writes its ID to $NOTE, and waits for as long as that file exists.
func TestStays(t *testing.T) {
	if os.Getenv("CHILD") != "" {
		time.Sleep(time.Hour)
	}
	child := exec.Command(os.Args[0], "-test.run=TestStays")
	child.Env = append(os.Environ(), "CHILD=1")
	child.Start()
	err := os.WriteFile(os.Getenv("NOTE"), []byte(strconv.Itoa(child.Process.Pid)), 0o666)
	for err == nil {
		time.Sleep(5 * time.Millisecond)
		_, err = os.Stat(os.Getenv("NOTE"))
	}
}

// FuzzBroken finds an input that fails with or without a mutant.
func FuzzBroken(f *testing.F) {
	f.Add(uint8(0))
	f.Fuzz(func(t *testing.T, n uint8) {
		if Unchecked(2, 3); n != 0 {
			t.Fatal("a fault of the original")
		}
	})
}

func FuzzHarmless(f *testing.F) {
	f.Fuzz(func(t *testing.T, n int) { Unchecked(n, 1) })
}

func FuzzSeed(f *testing.F) {
	f.Add(1)
	f.Fuzz(func(t *testing.T, n int) {
		if Unchecked(n, 1) != n+1 {
			t.Fatal("wrong sum")
		}
	})
}
