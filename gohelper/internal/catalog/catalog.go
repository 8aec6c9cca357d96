// Package catalog takes a request through the helper's steps: load, propose, filter, recheck,
// name and instrument.
package catalog

import (
	"fmt"
	"go/token"

	"gomutants/internal/custom"
	"gomutants/internal/effects"
	"gomutants/internal/filter"
	"gomutants/internal/instrument"
	"gomutants/internal/load"
	"gomutants/internal/outline"
	"gomutants/internal/parallel"
	"gomutants/internal/protocol"
	"gomutants/internal/rules"
	"gomutants/internal/source"
	"gomutants/internal/tables"
)

// Answer returns a result for each source package, in the request's order.
func Answer(request protocol.Request) ([]protocol.Result, error) {
	if request.Schema != protocol.Schema {
		return nil, fmt.Errorf("the request has schema %d, but this helper knows %d", request.Schema, protocol.Schema)
	}
	enabled, err := rules.Select(request.Rules)
	if err != nil {
		return nil, err
	}
	positions := token.NewFileSet()
	packages, err := load.Packages(request, positions)
	if err != nil {
		return nil, err
	}
	plan := plan{request: request, positions: positions, rules: enabled, groups: custom.Groups(request.Groups)}
	if failure := plan.runMutators(packages); failure != nil {
		return []protocol.Result{*failure}, nil
	}
	if request.Instrument {
		plan.effects, plan.tables = effects.Analyse(packages), tables.Find(packages)
	}
	results := make([]protocol.Result, len(packages))
	var jobs []func()
	for index, pkg := range packages {
		results[index] = protocol.Result{ImportPath: pkg.ImportPath, Errors: pkg.Errors}
		if pkg.Runtime == "" || len(pkg.Errors) > 0 {
			continue
		}
		files, runtimeName := make([]protocol.File, len(pkg.Files)), instrument.RuntimeName(pkg)
		results[index].Files = files
		for index, file := range pkg.Files {
			jobs = append(jobs, func() { files[index] = plan.describe(file, runtimeName) })
		}
	}
	parallel.Each(jobs, func(_ int, job func()) { job() })
	return results, nil
}

// plan is what a request asks for in every file.
type plan struct {
	request   protocol.Request
	positions *token.FileSet
	rules     rules.Set
	// groups gives the rules for each name that an ignore comment may use.
	groups    map[string][]string
	proposals map[*source.File][]custom.Proposal
	effects   *effects.Program
	tables    tables.Index
}

// runMutators comes before all work on the trees, which mutators change. It returns the first failure.
func (p *plan) runMutators(packages []*source.Package) *protocol.Result {
	mutators := custom.Select(p.request.Mutators)
	p.proposals = map[*source.File][]custom.Proposal{}
	for _, pkg := range packages {
		for _, file := range pkg.Files {
			if len(mutators) == 0 || len(pkg.Errors) > 0 || !isMutated(file) || filter.WholeFile(file) != nil {
				continue
			}
			var problem *protocol.Problem
			if p.proposals[file], problem = custom.Propose(p.positions, file, mutators); problem != nil {
				return &protocol.Result{ImportPath: pkg.ImportPath, Files: []protocol.File{{Path: file.Path, Problems: []protocol.Problem{*problem}}}}
			}
		}
	}
	return nil
}

func isMutated(file *source.File) bool { return file.Mutate && file.Role == source.Ordinary }

func (p plan) describe(file *source.File, runtimeName string) protocol.File {
	result := protocol.File{Path: file.Path}
	sites := file.Sites()
	var guards *instrument.File
	if p.request.Instrument && !file.Verbatim {
		guards = instrument.Begin(sites, runtimeName, p.effects, p.tables)
	}
	if isMutated(file) {
		if skip := filter.WholeFile(file); skip != nil {
			result.Skips = append(result.Skips, *skip)
		} else {
			p.mutate(sites, guards, &result)
		}
	}
	if guards != nil {
		guards.Finish(&result)
		outline.Describe(file, &result)
		result.Effects = p.effects.OfInitialisers(file)
	}
	return result
}
