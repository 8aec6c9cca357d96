package outline

import (
	"go/parser"
	"go/token"
	"slices"
	"testing"

	"gomutants/internal/protocol"
	"gomutants/internal/source"
)

func TestAllOfACgoFileIsADirective(t *testing.T) {
	const text = "package p\n// int f();\nimport \"C\"\n"
	syntax, err := parser.ParseFile(token.NewFileSet(), "a.go", text, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	if got := directives(&source.File{Syntax: syntax, Text: text}); !slices.Equal(got, []protocol.Span{{0, len(text)}}) {
		t.Errorf("got %v", got)
	}
}
