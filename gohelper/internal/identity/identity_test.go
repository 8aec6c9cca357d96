package identity

import (
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"testing"
)

// Each case is a statement with two choices for one part, as «one¦other».
func digestsDiffer(t *testing.T, statement string) bool {
	var digests []digest
	for _, choice := range []string{"$1", "$2"} {
		text := "package p; func f() {\n" + regexp.MustCompile(`«(.*)¦(.*)»`).ReplaceAllString(statement, choice) + "\n}"
		file, err := parser.ParseFile(token.NewFileSet(), "a.go", text, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		digests = append(digests, digestOf(file.Decls[0].(*ast.FuncDecl).Body.List[0]))
	}
	return digests[0] != digests[1]
}

func TestEachTokenOfAStatementOrItsHeaderCounts(t *testing.T) {
	for _, statement := range []string{
		"«a¦b»++", "a«++¦--»", "a «+=¦-=» 1", "a = «-¦^»b", "a = b «+¦-» c", "a = «'a'¦'b'»", "«break¦continue»", "a = b[«1:¦:1»]", "f(a«¦...»)",
		"a = func(«¦int») {}", "if «a¦b»(); c {}", "for «a¦b»(); ; {}", "for ; ; «a¦b»() {}", "switch «a¦b»(); {}",
		"switch «a¦b»(); c.(type) {}", "switch «a¦b».(type) {}", "select { case <-«a¦b»: }",
	} {
		if !digestsDiffer(t, statement) {
			t.Errorf("%s has one digest", statement)
		}
	}
}

func TestBodiesCommentsAndSpellingDoNot(t *testing.T) {
	for _, statement := range []string{
		"a = «(b)¦b»", "a = «0x10¦16»", "a = func() «()¦» {}", "var a int «// remark¦»", "a = func() { «a¦b»() }",
		"if c «{}¦{} else {}»", "for { «a¦b»() }", "switch { «¦default:» }", "switch c.(type) { «¦default:» }", "select { case <-c: «a¦b»() }",
	} {
		if digestsDiffer(t, statement) {
			t.Errorf("%s has two digests", statement)
		}
	}
}
