package catalog

import (
	"cmp"
	"go/token"
	"slices"

	"gomutants/internal/absence"
	"gomutants/internal/custom"
	"gomutants/internal/filter"
	"gomutants/internal/fixup"
	"gomutants/internal/identity"
	"gomutants/internal/ignore"
	"gomutants/internal/instrument"
	"gomutants/internal/protocol"
	"gomutants/internal/recheck"
	"gomutants/internal/rules"
	"gomutants/internal/source"
	"gomutants/internal/twins"
)

// offer is an edit, as the first rule that makes it proposed it.
type offer struct {
	*rules.Candidate
	identity string
	isCustom bool
	// ignored is the reason in a comment that covers any of the rules that make the edit.
	ignored string
}

// mutate makes each candidate a mutant or a skip. guards is nil for a file that is not instrumented.
func (p plan) mutate(sites []*source.Site, guards *instrument.File, result *protocol.File) {
	builtIn := p.rules.Find(sites)
	added, addedIdentities := custom.Candidates(sites, p.proposals[sites[0].File])
	candidates, identities := slices.Concat(builtIn, added), append(identity.Of(builtIn), addedIdentities...)
	comments := ignore.Read(sites, p.groups)
	result.Problems, result.Skips = comments.Problems, absence.Explain(sites, candidates, p.request.ExplainLine)

	merges := !p.request.AsGremlins
	if merges {
		custom.Align(added, builtIn)
	}
	var offers []*offer
	byEdit := map[protocol.Edit]*offer{}
	for index, candidate := range candidates {
		if byEdit[candidate.Edit] == nil || !merges {
			byEdit[candidate.Edit] = &offer{Candidate: candidate, identity: identities[index], isCustom: index >= len(builtIn)}
			offers = append(offers, byEdit[candidate.Edit])
		}
		first := byEdit[candidate.Edit]
		first.ignored = cmp.Or(first.ignored, comments.Explain(candidate))
	}

	s := sieve{positions: p.positions, filters: filter.For(p.request, sites), fixups: fixup.NewFinder(sites), twins: twins.NewFinder(sites), guards: guards}
	for _, o := range offers {
		at := o.Position(o.Edit.Start)
		mutant := protocol.Mutant{
			Edit: o.Edit, Rule: o.Rule, Line: at.Line, Column: at.Column,
			Declaration: o.Declaration, Identity: o.identity, Sameness: o.Sameness,
		}
		if reason, explanation := s.complete(o, &mutant); reason != "" {
			result.Skips = append(result.Skips, protocol.Skip{Rule: o.Rule, Line: at.Line, Column: at.Column, Reason: reason, Explanation: explanation})
		} else {
			// A custom mutator may put a call in the place of a constant.
			if !o.isCustom {
				mutant.Table = p.tables.Holding(o.Site)
			}
			if mutant.Table != "" {
				mutant.Sameness = "nothing read `" + mutant.Table + "`"
			}
			result.Mutants = append(result.Mutants, mutant)
		}
	}
	for index, group := range s.twins.Groups() {
		result.Mutants[index].Twins = group
	}
	slices.SortStableFunc(result.Mutants, func(a, b protocol.Mutant) int { return a.Start - b.Start })
	slices.SortStableFunc(result.Skips, func(a, b protocol.Skip) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
}

// sieve holds what decides the offers of one file.
type sieve struct {
	positions *token.FileSet
	filters   filter.Chain
	checker   recheck.Checker
	fixups    *fixup.Finder
	twins     *twins.Finder
	guards    *instrument.File
}

// complete gives a mutant its fixups and its guard, or returns why it is skipped.
func (s *sieve) complete(o *offer, mutant *protocol.Mutant) (reason, explanation string) {
	if o.ignored != "" {
		return ignore.Reason, o.ignored
	}
	if reason, explanation = s.filters.Objection(o.Candidate); reason != "" {
		return reason, explanation
	}
	var folded *recheck.Folded
	var checkErr, fixupErr error
	guardable := o.Candidate
	if mutant.Fixups, fixupErr = s.fixups.For(o.Candidate); o.isCustom {
		guardable, folded, checkErr = custom.Check(s.positions, o.Candidate, mutant.Fixups)
	} else {
		folded, checkErr = s.checker.Check(o.Candidate)
	}
	if err := cmp.Or(checkErr, fixupErr); err != nil {
		return filter.DoesNotCompile, err.Error()
	}
	if explanation = s.filters.Equivalence(o.Candidate, folded); explanation != "" {
		return filter.Equivalent, explanation
	}
	s.twins.Add(o.Candidate, folded)
	if s.guards != nil {
		if guardable != nil {
			mutant.Guard = s.guards.Guard(guardable, folded)
		}
		mutant.Function = s.guards.Entry(o.Site)
	}
	return "", ""
}
