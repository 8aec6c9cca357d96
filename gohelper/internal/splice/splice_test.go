package splice

import (
	"testing"

	"gomutants/internal/protocol"
)

func TestWrappingsNestByExtentThenLayerThenOrder(t *testing.T) {
	var list List
	list.Add(nil, Replace(protocol.Edit{Start: 0, End: 1, Text: "A"}))
	list.Add(nil, Wrap(0, 1, Statement, "<", ">")...)
	list.Add(nil, Wrap(0, 3, Operands, "(", ")")...)
	list.Add(nil, Wrap(0, 3, Expression, "[", "]")...)
	list.Add(nil, Wrap(0, 3, Expression, "{", "}")...)
	list.Add(nil, Insert(0, "1"), Insert(0, "2"), Insert(3, "3"))
	if got := applied(list, "a+b"); got != "12[{(<A>+b)}]3" {
		t.Errorf("got %s", got)
	}
}

func TestInsertionsAtOneOffsetKeepTheirOrder(t *testing.T) {
	var list List
	for index, letter := range "NaObPcQdReSfTgUhViWjXkYlZm" {
		list.Add(nil, Insert(1-index%2, string(letter)))
	}
	if got := applied(list, "-"); got != "abcdefghijklm-NOPQRSTUVWXYZ" {
		t.Errorf("got %s", got)
	}
}

func applied(list List, text string) string {
	var edits []protocol.Edit
	for _, splice := range list.Splices() {
		edits = append(edits, splice.Edit)
	}
	return Apply(text, 0, edits...)
}
