package source

import (
	"go/ast"
	"go/token"
	"go/types"
)

// LoopBody returns the body of a for statement of either kind, and nil for any other node.
func LoopBody(node ast.Node) *ast.BlockStmt {
	switch loop := node.(type) {
	case *ast.ForStmt:
		return loop.Body
	case *ast.RangeStmt:
		return loop.Body
	}
	return nil
}

// Clause returns the parts of a clause of a switch or a select, and nothing for any other node.
func Clause(node ast.Node) (colon token.Pos, body []ast.Stmt) {
	switch clause := node.(type) {
	case *ast.CaseClause:
		return clause.Colon, clause.Body
	case *ast.CommClause:
		return clause.Colon, clause.Body
	}
	return token.NoPos, nil
}

// Statements returns those of a block or a clause.
func Statements(node ast.Node) []ast.Stmt {
	if block, ok := node.(*ast.BlockStmt); ok {
		return block.List
	}
	_, body := Clause(node)
	return body
}

// Postponed returns the parts of a go or a defer statement, and nothing for any other node.
func Postponed(node ast.Node) (keyword token.Token, call *ast.CallExpr) {
	switch statement := node.(type) {
	case *ast.GoStmt:
		return token.GO, statement.Call
	case *ast.DeferStmt:
		return token.DEFER, statement.Call
	}
	return token.ILLEGAL, nil
}

// OK returns the name that a statement gives to the second result of a map index, a type assertion or
// a receive, or nil.
func (f *File) OK(node ast.Node) *ast.Ident {
	assignment, ok := node.(*ast.AssignStmt)
	if !ok || len(assignment.Lhs) != 2 || len(assignment.Rhs) != 1 || Is[*ast.CallExpr](ast.Unparen(assignment.Rhs[0])) {
		return nil
	}
	name, ok := assignment.Lhs[1].(*ast.Ident)
	if !ok || name.Name == "_" || KindsOf(f.TypeOf(name)) != Bool {
		return nil
	}
	return name
}

// Field returns the field that an element of a struct literal sets, and nil for any other element.
func (f *File) Field(element *ast.KeyValueExpr) *types.Var {
	if field, ok := f.Referent(element.Key).(*types.Var); ok && field.IsField() && Is[*ast.Ident](element.Key) {
		return field
	}
	return nil
}

// Statement returns the innermost statement or declaration that holds the site or is the site.
func (s *Site) Statement() *Site {
	for !Is[ast.Stmt](s.Node) && !Is[ast.Spec](s.Node) && !Is[ast.Decl](s.Node) {
		s = s.Parent
	}
	return s
}

// Down returns the site of a descendant, given each node on the way to it.
func (s *Site) Down(path ...ast.Node) *Site {
	for _, node := range path {
		s = s.siteOf(node, s)
	}
	return s
}

// Declares reports whether a statement brings a name or a label into its block.
func Declares(statement ast.Stmt) bool {
	assignment, ok := statement.(*ast.AssignStmt)
	return ok && assignment.Tok == token.DEFINE || Is[*ast.DeclStmt](statement) || Is[*ast.LabeledStmt](statement)
}
