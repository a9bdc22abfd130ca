//go:build linux

package packagetest

import (
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"strings"
	"testing"
)

func TestRecordOfTheGoAPI(t *testing.T) {
	t.Parallel()
	var lines []string
	for _, pkg := range compiled(t).public {
		api := surface{pkg: pkg}
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				api.object(pkg.Scope().Lookup(name))
			}
		}
		lines = append(lines, api.lines...)
	}
	holdRecord(t, "go.txt", lines)
}

// surface has a line for each thing that a program can rely on.
type surface struct {
	pkg   *types.Package
	lines []string
}

func (s *surface) add(format string, args ...any) {
	s.lines = append(s.lines, strings.TrimPrefix(s.pkg.Path(), project+"/")+": "+fmt.Sprintf(format, args...))
}

// spell leaves out the names of a function's parameters, which may change.
func (s *surface) spell(t types.Type) string {
	if f, ok := t.(*types.Signature); ok {
		unnamed := func(tuple *types.Tuple) *types.Tuple {
			var vars []*types.Var
			for v := range tuple.Variables() {
				vars = append(vars, types.NewParam(token.NoPos, nil, "", v.Type()))
			}
			return types.NewTuple(vars...)
		}
		bare := types.NewSignatureType(nil, nil, nil, unnamed(f.Params()), unnamed(f.Results()), f.Variadic())
		return s.parameters(f.TypeParams()) + strings.TrimPrefix(types.TypeString(bare, s.qualify), "func")
	}
	return types.TypeString(t, s.qualify)
}

func (s *surface) qualify(other *types.Package) string {
	if other == s.pkg {
		return ""
	}
	return other.Name()
}

func (s *surface) parameters(list *types.TypeParamList) string {
	var each []string
	for p := range list.TypeParams() {
		each = append(each, p.String()+" "+s.spell(p.Constraint()))
	}
	return strings.TrimPrefix("["+strings.Join(each, ", ")+"]", "[]")
}

func (s *surface) object(o types.Object) {
	switch o := o.(type) {
	case *types.Const:
		s.add("const %s %s = %.80s", o.Name(), s.spell(o.Type()), o.Val().ExactString())
	case *types.Var:
		s.add("var %s %s", o.Name(), s.spell(o.Type()))
	case *types.Func:
		s.add("func %s%s", o.Name(), s.spell(o.Type()))
	case *types.TypeName:
		t := types.Unalias(o.Type())
		named, _ := t.(*types.Named)
		switch {
		case named == nil || o.IsAlias() && !strings.Contains(named.Obj().Pkg().Path(), "/internal/"):
			s.add("type %s = %s", o.Name(), s.spell(t))
		default:
			s.named(o.Name(), named)
		}
	}
}

func (s *surface) named(name string, t *types.Named) {
	switch under := t.Underlying().(type) {
	case *types.Interface: // on one line, since a new method breaks those who implement it
		var methods []string
		for m := range under.Methods() {
			methods = append(methods, m.Name()+s.spell(m.Type()))
		}
		s.add("type %s%s interface { %s }", name, s.parameters(t.TypeParams()), strings.Join(methods, "; "))
		return
	case *types.Struct:
		s.add("type %s%s struct", name, s.parameters(t.TypeParams()))
		s.fields(name, under)
	case *types.Signature:
		s.add("type %s%s func%s", name, s.parameters(t.TypeParams()), s.spell(under))
	default:
		s.add("type %s%s %s", name, s.parameters(t.TypeParams()), s.spell(under))
	}
	onValue := types.NewMethodSet(t)
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		receiver := "*" + name
		if onValue.Lookup(m.Obj().Pkg(), m.Obj().Name()) != nil {
			receiver = name
		}
		if m.Obj().Exported() {
			s.add("method (%s) %s%s", receiver, m.Obj().Name(), s.spell(m.Type()))
		}
	}
}

func (s *surface) fields(owner string, of *types.Struct) {
	for i := range of.NumFields() {
		field := of.Field(i)
		if inner, isStruct := field.Type().Underlying().(*types.Struct); !field.Exported() && field.Embedded() && isStruct {
			s.fields(owner, inner)
		} else if field.Exported() {
			key, _, _ := strings.Cut(reflect.StructTag(of.Tag(i)).Get("json"), ",")
			s.add("field %s.%s %s", owner, field.Name(), strings.TrimSuffix(types.TypeString(field.Type(), s.qualify)+" json:"+key, " json:"))
		}
	}
}
