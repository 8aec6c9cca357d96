package instrument

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"gomutants/internal/splice"
)

var (
	embedPattern  = regexp.MustCompile("\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`|\\S+")
	globCharacter = regexp.MustCompile(`[*?[]`)
)

// hideRuntimeFromEmbed keeps a pattern such as * from embedding the runtime, whose directory the
// overlay adds to the module's root. It puts the names that the pattern matches on disk in its place.
func (f *File) hideRuntimeFromEmbed() {
	if path.Dir(f.Package.Runtime) != f.Package.ImportPath {
		return
	}
	for _, group := range f.Syntax.Comments {
		for _, comment := range group.List {
			patterns, ok := strings.CutPrefix(comment.Text, "//go:embed ")
			if !ok {
				continue
			}
			if expanded := embedPattern.ReplaceAllStringFunc(patterns, f.expandPattern); expanded != patterns {
				f.splices.Add(nil, splice.Replace(f.Replace(comment, "//go:embed "+expanded)))
			}
		}
	}
}

func (f *File) expandPattern(written string) string {
	pattern, err := strconv.Unquote(written)
	if err != nil {
		pattern = written
	}
	glob := strings.TrimPrefix(pattern, "all:")
	top, _, _ := strings.Cut(glob, "/")
	if matches, _ := path.Match(top, path.Base(f.Package.Runtime)); !matches {
		return written
	}
	names, _ := fs.Glob(os.DirFS(filepath.Dir(f.Path)), glob)
	for index, name := range names {
		names[index] = strconv.Quote(strings.TrimSuffix(pattern, glob) + globCharacter.ReplaceAllString(name, "[$0]"))
	}
	return strings.Join(names, " ")
}
