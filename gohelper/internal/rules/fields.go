package rules

import (
	"go/ast"
	"go/types"
	"regexp"

	"gomutants/internal/protocol"
	"gomutants/internal/source"
)

var nextSeparator = regexp.MustCompile(`^(?:[ \t]|/\*(?:[^*]|\*+[^*/])*\*+/)*[,;][ \t]*`)

// removeFromList takes out an element of a literal or a clause, with any comma or semicolon after it.
func removeFromList(site *source.Site) protocol.Edit {
	edit := site.Replace(site.Node, "")
	edit.End += len(nextSeparator.FindString(site.Text[edit.End:site.Offset(site.Parent.Node.End())]))
	return edit
}

// dropField takes a keyed field out of a struct literal, unless it has the zero value anyway.
func dropField(site *source.Site) *Candidate {
	element, ok := site.Node.(*ast.KeyValueExpr)
	if !ok {
		return nil
	}
	field := site.Field(element)
	if field == nil || isZeroValue(site.File, element.Value, field.Type()) {
		return nil
	}
	return &Candidate{
		Site: site, Change: Omit, Edit: removeFromList(site), Dropped: []ast.Node{element},
		Sameness: site.Quote(element.Value) + " was always the zero value",
	}
}

// isZeroValue reports whether an expression is written as the zero value of the type that it is given.
func isZeroValue(file *source.File, expr ast.Expr, t types.Type) bool {
	if file.Facts(expr).IsNil() {
		return true
	}
	if source.Boxes(file.TypeOf(expr), t) {
		return false
	}
	if value := file.Facts(expr).Value; value != nil {
		return source.IsZeroValue(value)
	}
	return isEmptyLiteral(expr) && source.KindsOf(t) == source.Aggregate
}

func isEmptyLiteral(expr ast.Expr) bool {
	literal, ok := ast.Unparen(expr).(*ast.CompositeLit)
	return ok && len(literal.Elts) == 0
}
