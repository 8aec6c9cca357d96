package price

import "testing"

func TestTotal(t *testing.T) {
	if got := Total(2, 3); got != 6 {
		t.Fatal(got)
	}
}

func TestLater(t *testing.T) { t.Skip("not written yet") }
