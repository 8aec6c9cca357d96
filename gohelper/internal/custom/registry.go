// Package custom runs the user's mutators, and turns their changes to the syntax tree into edits of
// the text.
package custom

import (
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"gomutants/mutator"
)

// Family is the name that stands for all custom mutators.
const Family = "custom"

// Select returns the mutators that some names choose, by name, so that the order in which packages
// start decides nothing.
func Select(names []string) []mutator.Registration {
	chosen := slices.DeleteFunc(mutator.Registered(), func(r mutator.Registration) bool {
		return !slices.Contains(names, r.Name) && !slices.Contains(names, Family)
	})
	slices.SortStableFunc(chosen, func(a, b mutator.Registration) int { return strings.Compare(a.Name, b.Name) })
	return chosen
}

// Names returns those of all mutators, and what is wrong with the first that cannot be used.
func Names() (names []string, err error) {
	all := Select([]string{Family})
	for index, r := range all {
		switch {
		case r.Mutator == nil:
			return nil, fmt.Errorf("the mutator `%s` is registered without a function", r.Name)
		case !isName(r.Name):
			return nil, fmt.Errorf("%s is registered as %q, but a name holds only letters, digits and `- _ . / :`, does not start with `-` and has no `--`", functionOf(r), r.Name)
		case index > 0 && all[index-1].Name == r.Name:
			return nil, fmt.Errorf("the name `%s` is registered twice, for %s and for %s", r.Name, functionOf(all[index-1]), functionOf(r))
		}
		names = append(names, r.Name)
	}
	return names, nil
}

// Groups adds the mutators and their family to the names that stand for built-in rules.
func Groups(builtIn map[string][]string) map[string][]string {
	groups := map[string][]string{Family: nil}
	maps.Copy(groups, builtIn)
	for _, r := range mutator.Registered() {
		groups[r.Name], groups[Family] = []string{r.Name}, append(groups[Family], r.Name)
	}
	return groups
}

// isName allows what flags and ignore comments can spell.
func isName(name string) bool {
	return name != "" && name[0] != '-' && !strings.Contains(name, "--") && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:", r)
	})
}

func functionOf(r mutator.Registration) string {
	return runtime.FuncForPC(reflect.ValueOf(r.Mutator).Pointer()).Name()
}
