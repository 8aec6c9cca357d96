package custom

import (
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"gomutants/internal/protocol"
	"gomutants/internal/source"
	"gomutants/internal/splice"
)

// word is a token and where it stands.
type word struct {
	text       string
	start, end int
}

// scan returns the tokens of a text that starts at an offset, less the commas and semicolons that
// only end a list.
func scan(text string, offset int) (words []word) {
	file := token.NewFileSet().AddFile("", -1, len(text))
	var tokens scanner.Scanner
	tokens.Init(file, []byte(text), nil, 0)
	for {
		pos, kind, literal := tokens.Scan()
		if closes := kind == token.EOF || kind == token.RPAREN || kind == token.RBRACE || kind == token.RBRACK; closes {
			for len(words) > 0 && (words[len(words)-1].text == ";" || words[len(words)-1].text == ",") {
				words = words[:len(words)-1]
			}
		}
		if kind == token.EOF {
			return words
		}
		if !kind.IsLiteral() && kind != token.ILLEGAL {
			literal = kind.String()
		}
		start, length := file.Offset(pos), len(literal)
		// The scanner takes the carriage returns out of a raw string.
		if literal[0] == '`' {
			length = strings.IndexByte(text[start+1:], '`') + 2
		}
		words = append(words, word{literal, offset + start, offset + start + length})
	}
}

func isSame(a, b word) bool { return a.text == b.text }

func withoutSemicolons(words []word) []word {
	return slices.DeleteFunc(slices.Clone(words), func(w word) bool { return w.text == ";" })
}

// spell writes tokens in a way that no formatting changes.
func spell(words []word) string {
	var text strings.Builder
	for _, w := range words {
		text.WriteString(w.text + " ")
	}
	return text.String()
}

// shared counts the tokens that two texts have in common at their starts and at their ends, outside
// a span of the first.
func shared(old, edited []word, start, end int) (first, last int) {
	most := min(len(old), len(edited))
	for first < most && old[first].end <= start && isSame(old[first], edited[first]) {
		first++
	}
	for first+last < most && old[len(old)-1-last].start >= end && isSame(old[len(old)-1-last], edited[len(edited)-1-last]) {
		last++
	}
	return first, last
}

// narrow returns a small edit that has the effect of a whole one, so that the comments and the layout
// around it stay. It covers at least a span. ok is false if no token changes.
func narrow(text string, whole protocol.Edit, start, end int) (edit protocol.Edit, ok bool) {
	original := text[whole.Start:whole.End]
	old, wanted := scan(original, whole.Start), scan(whole.Text, 0)
	if slices.EqualFunc(old, wanted, isSame) {
		return edit, false
	}
	old, edited := withoutSemicolons(old), withoutSemicolons(wanted)
	first, last := shared(old, edited, start, end)
	// An insertion takes in a neighbour, so that reports have something to point at.
	if first+last == len(old) && first > 0 {
		first--
	} else if first+last == len(old) && last > 0 {
		last--
	}
	// Nor does it end in the middle of a call.
	for open := openParentheses(old[first : len(old)-last]); open > 0 && last > 0; last-- {
		open += openParentheses(old[len(old)-last:][:1])
	}
	if old, edited = old[first:len(old)-last], edited[first:len(edited)-last]; len(old) == 0 {
		return whole, true
	}
	edit = protocol.Edit{Start: old[0].start, End: old[len(old)-1].end}
	if len(edited) > 0 {
		edit.Text = whole.Text[edited[0].start:edited[len(edited)-1].end]
	}
	// Blank lines keep the code below where it was, for tests that check line numbers.
	padded := edit
	padded.Text += strings.Repeat("\n", max(0, -source.AddedLines(text, edit)))
	for _, edit := range []protocol.Edit{padded, edit} {
		if slices.EqualFunc(scan(splice.Apply(original, whole.Start, edit), 0), wanted, isSame) {
			return edit, true
		}
	}
	return whole, true
}

func openParentheses(words []word) (open int) {
	for _, w := range words {
		switch w.text {
		case "(":
			open++
		case ")":
			open--
		}
	}
	return open
}

// essence is the same for two edits that differ only in spacing, or in the unchanged tokens that they
// take in.
func essence(text string, edit protocol.Edit) protocol.Edit {
	old, edited := scan(text[edit.Start:edit.End], edit.Start), scan(edit.Text, 0)
	first, last := shared(old, edited, edit.End, edit.Start)
	core := protocol.Edit{Start: edit.Start, Text: spell(edited[first : len(edited)-last])}
	switch {
	case first < len(old):
		core.Start = old[first].start
	case first > 0:
		core.Start = old[first-1].end
	}
	if core.End = core.Start; first+last < len(old) {
		core.End = old[len(old)-1-last].end
	}
	return core
}
