package catalog_test

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gomutants/internal/catalog"
	"gomutants/internal/protocol"
	"gomutants/internal/splice"
)

const (
	modulePath  = "example.test/sample"
	runtimePath = modulePath + "/_gomutants"
)

// baseRules are what a request asks for unless a test says otherwise.
var baseRules = strings.Fields(`
	true-to-false false-to-true negate-condition negate-loop-condition remove-negation and-to-or or-to-and
	eq-to-neq neq-to-eq lt-to-le le-to-lt gt-to-ge ge-to-gt add-to-sub sub-to-add mul-to-div div-to-mul
	rem-to-mul fadd-to-fsub fsub-to-fadd fmul-to-fdiv fdiv-to-fmul return-zero-numeric return-empty-string
	return-true return-false return-nil return-err-to-nil nil-error-branch band-to-bor bor-to-band
	xor-to-band shl-to-shr shr-to-shl andnot-to-band add-assign-to-sub-assign sub-assign-to-add-assign
	incr-to-decr decr-to-incr delete-call-statement delete-assignment delete-incdec`)

// module is a temporary Go module, on which a test plays the engine's part.
type module struct {
	*testing.T
	root, version string
}

func newModule(t *testing.T, version string, files map[string]string) module {
	m := module{t, t.TempDir(), version}
	m.write("go.mod", "module "+modulePath+"\n\ngo "+version+"\n")
	for name, text := range files {
		m.write(name, text)
	}
	return m
}

func (m module) write(name, text string) {
	path := filepath.Join(m.root, name)
	must(m.T, os.MkdirAll(filepath.Dir(path), 0o755))
	must(m.T, os.WriteFile(path, []byte(text), 0o644))
}

func (m module) goCommand(arguments ...string) string {
	m.Helper()
	command := exec.Command("go", arguments...)
	var output, complaints bytes.Buffer
	command.Dir, command.Stdout, command.Stderr = m.root, &output, &complaints
	command.Env = append(os.Environ(), "GOFLAGS=", "GOWORK=off")
	if err := command.Run(); err != nil {
		m.Fatalf("go %v: %v\n%.8000s%.8000s", arguments, err, &output, &complaints)
	}
	return output.String()
}

// request asks for instrumentation, in all of the module.
func (m module) request() protocol.Request {
	request := protocol.Request{Schema: protocol.Schema, GOARCH: runtime.GOARCH, Rules: baseRules, Instrument: true}
	listing := m.goCommand("list", "-e", "-json", "-export", "-compiled", "-deps", "-test", "./...")
	for decoder := json.NewDecoder(strings.NewReader(listing)); decoder.More(); {
		var listed listedPackage
		must(m.T, decoder.Decode(&listed))
		switch {
		case listed.ForTest != "" || strings.HasSuffix(listed.ImportPath, ".test") || listed.ImportPath == "unsafe":
		case listed.Standard:
			request.Packages = append(request.Packages, protocol.Package{ImportPath: listed.ImportPath, Export: listed.Export})
		default:
			request.Packages = append(request.Packages, protocol.Package{ImportPath: listed.ImportPath, Source: m.sourceOf(listed)})
		}
	}
	return request
}

type listedPackage struct {
	ImportPath, Dir, Export, ForTest                              string
	Standard                                                      bool
	GoFiles, CgoFiles, CompiledGoFiles, TestGoFiles, XTestGoFiles []string
}

func (m module) sourceOf(listed listedPackage) *protocol.Source {
	files := func(names []string) (files []protocol.SourceFile) {
		for _, name := range names {
			files = append(files, protocol.SourceFile{Path: filepath.Join(listed.Dir, name), Mutate: true})
		}
		return files
	}
	source := &protocol.Source{
		GoVersion: "go" + m.version, Runtime: runtimePath,
		Files:     files(slices.Concat(listed.GoFiles, listed.CgoFiles)),
		TestFiles: files(listed.TestGoFiles), XTestFiles: files(listed.XTestGoFiles),
	}
	if len(listed.CgoFiles) > 0 {
		source.CgoTypes = listed.CompiledGoFiles[len(listed.GoFiles)]
	}
	return source
}

// answer returns the files of all packages, which must be free of errors.
func answer(t *testing.T, request protocol.Request) (files []protocol.File) {
	t.Helper()
	results, err := catalog.Answer(request)
	must(t, err)
	for _, result := range results {
		if len(result.Errors) > 0 {
			t.Fatal(strings.Join(result.Errors, "\n"))
		}
		files = append(files, result.Files...)
	}
	return files
}

// requestFor asks about one file, and spares the go command if it has no imports.
func requestFor(t *testing.T, text string) protocol.Request {
	m := newModule(t, "1.24", map[string]string{"file.go": text})
	if strings.Contains(text, "import") {
		return m.request()
	}
	source := m.sourceOf(listedPackage{Dir: m.root, GoFiles: []string{"file.go"}})
	return protocol.Request{
		Schema: protocol.Schema, GOARCH: "amd64", Rules: baseRules, Instrument: true,
		Packages: []protocol.Package{{ImportPath: modulePath, Source: source}},
	}
}

// instrument rewrites the files in place, with the guards that are wanted, and adds the runtime. The
// slots of each file follow those of the one before.
func (m module) instrument(files []protocol.File, wanted func(guard int) bool) {
	firstSlot := 0
	for _, file := range files {
		var edits []protocol.Edit
		for _, splice := range file.Splices {
			if splice.Guard == nil || wanted(*splice.Guard) {
				splice.Text = placeSlots(m.T, splice.Text, firstSlot)
				edits = append(edits, splice.Edit)
			}
		}
		must(m.T, os.WriteFile(file.Path, []byte(splice.Apply(read(m.T, file.Path), 0, edits...)), 0o644))
		firstSlot += file.Slots
	}
	for from, to := range map[string]string{"guard": "_gomutants", "hook": "_gomutants/hook"} {
		for name, text := range readDirectory(m.T, "../../runtime/"+from) {
			text = strings.Replace(text, "gomutants/runtime/guard", runtimePath, 1)
			m.write(filepath.Join(to, name), strings.Replace(text, "RECORD_DIRECTORY", ".", 1))
		}
	}
}

func everyGuard(int) bool { return true }

func placeSlots(t *testing.T, text string, first int) string {
	parts := strings.Split(text, protocol.SlotMark)
	for index := 1; index < len(parts); index += 2 {
		slot, err := strconv.Atoi(parts[index])
		must(t, err)
		parts[index] = strconv.Itoa(first + slot)
	}
	return strings.Join(parts, "")
}

// plainEdit makes a mutant by hand in a text that starts at some offset of its file.
func plainEdit(text string, offset int, mutant protocol.Mutant) string {
	edits := append([]protocol.Edit{mutant.Edit}, mutant.Fixups...)
	slices.SortStableFunc(edits, func(a, b protocol.Edit) int { return a.Start - b.Start })
	return splice.Apply(text, offset, edits...)
}

var standardLibrary = importer.Default()

// typeCheck returns the first error in a package of one file.
func typeCheck(text string) error {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "file.go", text, parser.SkipObjectResolution)
	if err == nil {
		_, err = (&types.Config{Importer: standardLibrary}).Check("checked", positions, []*ast.File{file}, nil)
	}
	return err
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func readDirectory(t *testing.T, directory string) map[string]string {
	paths, err := filepath.Glob(directory + "/*.go")
	must(t, err)
	files := map[string]string{}
	for _, path := range paths {
		files[filepath.Base(path)] = read(t, path)
	}
	return files
}

// skipIfShort is for tests that take seconds, which every survivor of `make mutants` would wait for.
func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
