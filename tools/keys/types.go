// Prints the key of a Go module for score_edges.py, without its tests:
//
//	go run types.go FOLDER
//
// Conversions, literals and calls into dependencies other than the standard library are left out.
package main

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"log"
	"os"
	"path"
	"regexp"
	"strings"
)

type corpus struct {
	module   string
	standard types.Importer
	packages map[string]*types.Package
	files    []*ast.File
	info     types.Info
}

var positions = token.NewFileSet()

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func (c *corpus) Import(name string) (*types.Package, error) {
	folder, inside := strings.CutPrefix(name, c.module)
	if !inside {
		if strings.Contains(strings.Split(name, "/")[0], ".") {
			return nil, fmt.Errorf("%s is a dependency", name)
		}
		return c.standard.Import(name)
	}
	if c.packages[name] == nil {
		var files []*ast.File
		for _, file := range must(build.ImportDir("."+folder, 0)).GoFiles {
			files = append(files, must(parser.ParseFile(positions, path.Join("."+folder, file), nil, parser.ParseComments)))
		}
		config := types.Config{Importer: c, Error: func(err error) { log.Print(err) }}
		c.packages[name], _ = config.Check(name, positions, files, &c.info)
		c.files = append(c.files, files...)
	}
	return c.packages[name], nil
}

func line(at token.Pos) int { return positions.Position(at).Line }

// extents maps the position of each declared name to the columns from def_path to def_last.
func (c *corpus) extents() map[token.Pos]string {
	found := map[token.Pos]string{}
	add := func(node ast.Node, doc *ast.CommentGroup, names ...*ast.Ident) {
		first := node.Pos()
		if doc != nil {
			first = doc.Pos()
		}
		for _, name := range names {
			at := positions.Position(name.Pos())
			found[name.Pos()] = fmt.Sprintf("%s\t%d\t%d\t%d", at.Filename, at.Line, line(first), line(node.End()))
		}
	}
	for _, file := range c.files {
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.FuncDecl:
				add(node, node.Doc, node.Name)
			case *ast.Field:
				add(node, node.Doc, node.Names...)
			case *ast.ValueSpec:
				add(node, node.Doc, node.Names...)
			}
		}
	}
	return found
}

func (c *corpus) lastName(callee ast.Expr) *ast.Ident {
	switch callee := ast.Unparen(callee).(type) {
	case *ast.Ident:
		return callee
	case *ast.SelectorExpr:
		return callee.Sel
	case *ast.IndexListExpr:
		return c.lastName(callee.X)
	case *ast.IndexExpr:
		if c.info.Types[callee.Index].IsType() {
			return c.lastName(callee.X)
		}
	}
	return nil
}

func isLocal(object types.Object) bool {
	variable, ok := object.(*types.Var)
	return ok && !variable.IsField() && variable.Parent() != variable.Pkg().Scope()
}

func main() {
	if err := os.Chdir(os.Args[1]); err != nil {
		log.Fatal(err)
	}
	c := &corpus{
		module:   string(regexp.MustCompile(`(?m)^module (\S+)`).FindSubmatch(must(os.ReadFile("go.mod")))[1]),
		standard: importer.ForCompiler(positions, "source", nil),
		packages: map[string]*types.Package{},
		info:     types.Info{Uses: map[*ast.Ident]types.Object{}, Types: map[ast.Expr]types.TypeAndValue{}},
	}
	fs.WalkDir(os.DirFS("."), ".", func(file string, _ fs.DirEntry, err error) error {
		if path.Ext(file) == ".go" {
			must(c.Import(path.Join(c.module, path.Dir(file))))
		}
		return err
	})
	extents := c.extents()
	fmt.Println("path\tline\tname\tdef_path\tdef_line\tdef_first\tdef_last\texpr_line")
	for _, file := range c.files {
		for node := range ast.Preorder(file) {
			call, ok := node.(*ast.CallExpr)
			if !ok || c.info.Types[call.Fun].IsType() {
				continue
			}
			name := c.lastName(call.Fun)
			if object := c.info.Uses[name]; object != nil {
				target, inside := extents[object.Pos()]
				if !inside || isLocal(object) {
					target = "-\t0\t0\t0"
				}
				at := positions.Position(name.Pos())
				fmt.Printf("%s\t%d\t%s\t%s\t%d\n", at.Filename, at.Line, name.Name, target, line(node.Pos()))
			}
		}
	}
}
