package effects

import (
	"go/token"
	"go/types"
	"testing"

	"gomutants/internal/protocol"
)

func TestTheMostSpecificNameWins(t *testing.T) {
	const assert = "github.com/stretchr/testify/assert"
	for name, want := range map[[3]string]protocol.Effect{
		{assert, "", "Equal"}:                nothing,
		{assert, "Assertions", "Equal"}:      nothing,
		{assert, "Assertions", "Eventually"}: varies,
		{assert, "CollectT", "Eventually"}:   nothing,
		{"os", "File", "Close"}:              reads,
		{"os", "File", "Write"}:              writes,
		{"example.test/unknown", "", "F"}:    anything,
	} {
		if got := effectsOfForeign(name[0], name[1], name[2]); got != want {
			t.Errorf("%v has %b, want %b", name, got, want)
		}
	}
}

func TestCgosNamesAreC(t *testing.T) {
	for name, want := range map[string]bool{"_Cfunc_f": true, "_C2func_f": true, "_Cvar_v": true, "_Ctype_int": false} {
		if isC(types.NewVar(token.NoPos, nil, name, nil)) != want {
			t.Errorf("%s: want %t", name, want)
		}
	}
}
