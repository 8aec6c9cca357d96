package instrument

import (
	"fmt"
	"go/build/constraint"
	"go/version"
	"strings"

	"gomutants/internal/protocol"
	"gomutants/internal/source"
	"gomutants/internal/splice"
)

// genericsVersion is the oldest version that a build constraint can select. It keeps loop variables
// shared, as they are in all before it.
const genericsVersion = "go1.21"

const byteOrderMark = "\uFEFF"

// addImports writes on the line of the package clause, where it cannot come between import "C" and
// its preamble.
func (f *File) addImports() {
	f.hideRuntimeFromEmbed()
	name := f.runtime
	if f.slots == 0 && !f.tracksVariables {
		name = "_"
	}
	imports := fmt.Sprintf("; import %s %q", name, f.Package.Runtime)
	if f.Role != source.Ordinary {
		hook := "_"
		if f.usesHook {
			hook = f.hookName()
		}
		imports += fmt.Sprintf("; import %s %q", hook, f.Package.Runtime+"/hook")
	}
	if f.usesGinkgo {
		imports += fmt.Sprintf("; import %s %q", f.ginkgoName(), ginkgoPath)
	}
	f.splices.Add(nil, splice.Insert(f.Offset(f.Syntax.Name.End()), imports))
	// The engine may leave every guard out.
	if f.guards > 0 && len(f.functions) == 0 {
		f.splices.Add(nil, splice.Insert(len(f.Text), "\nconst _ = "+f.runtime+".Idle\n"))
	}
}

// allowGenerics raises the language version of a file that is too old for the runtime's functions.
func (f *File) allowGenerics() {
	current := f.Package.Info.FileVersions[f.Syntax]
	if !version.IsValid(current) || version.Compare(current, genericsVersion) >= 0 {
		return
	}
	var required constraint.Expr = &constraint.TagExpr{Tag: genericsVersion}
	withOldStyle := required
	for _, line := range f.constraintLines() {
		existing, err := constraint.Parse(line.Text)
		if err != nil {
			continue
		}
		if constraint.IsGoBuild(line.Text) {
			line.Text = goBuild(&constraint.AndExpr{X: required, Y: existing})
			f.splices.Add(nil, splice.Replace(line))
			return
		}
		withOldStyle = &constraint.AndExpr{X: withOldStyle, Y: existing}
	}
	f.addFirstLine(goBuild(withOldStyle))
}

// addFirstLine keeps the numbers of the file's own lines.
func (f *File) addFirstLine(text string) {
	line := protocol.Edit{Text: text + "\n"}
	if strings.HasPrefix(f.Text, byteOrderMark) {
		line.End = len(byteOrderMark)
	}
	// With a column and no file name, the directive keeps the file's own name.
	line.Text += "//line :1:1\n"
	f.splices.Add(nil, splice.Replace(line))
}

func goBuild(expr constraint.Expr) string { return "//go:build " + expr.String() }

// constraintLines returns the build constraints that the go command heeds, each as an edit that
// changes nothing.
func (f *File) constraintLines() (lines []protocol.Edit) {
	for _, group := range f.Syntax.Comments {
		for _, comment := range group.List {
			// The old style does not count in the package's documentation.
			heeded := constraint.IsGoBuild(comment.Text) || constraint.IsPlusBuild(comment.Text) && group != f.Syntax.Doc
			if heeded && comment.Pos() < f.Syntax.Package {
				lines = append(lines, f.Replace(comment, comment.Text))
			}
		}
	}
	return lines
}
