//! The table of rules.

use super::profile::Profile;

/// The family whose mutants only the race detector can be relied on to kill.
pub const SYNCHRONISATION: &str = "synchronisation";

pub struct Family {
    pub name: &'static str,
    pub profile: Profile,
    /// Each rule's name and what it does.
    pub rules: &'static [(&'static str, &'static str)],
}

/// Where two rules make the same edit, the earlier one keeps it.
pub const FAMILIES: &[Family] = &[
    Family {
        name: "boolean-literal",
        profile: Profile::Balanced,
        rules: &[("true-to-false", "`true` to `false`"), ("false-to-true", "`false` to `true`")],
    },
    Family {
        name: "condition-negation",
        profile: Profile::Balanced,
        rules: &[
            ("negate-condition", "`if c` to `if !(c)`"),
            ("negate-loop-condition", "`for c` to `for !(c)`"),
            ("remove-negation", "`!x` to `x`"),
        ],
    },
    Family {
        name: "boolean-connective",
        profile: Profile::Balanced,
        rules: &[("and-to-or", "`&&` to `||`"), ("or-to-and", "`||` to `&&`")],
    },
    Family {
        name: "comparison",
        profile: Profile::Balanced,
        rules: &[
            ("eq-to-neq", "`==` to `!=`"),
            ("neq-to-eq", "`!=` to `==`"),
            ("lt-to-le", "`<` to `<=`"),
            ("le-to-lt", "`<=` to `<`"),
            ("gt-to-ge", "`>` to `>=`"),
            ("ge-to-gt", "`>=` to `>`"),
        ],
    },
    Family {
        name: "integer-arithmetic",
        profile: Profile::Balanced,
        rules: &[
            ("add-to-sub", "`+` to `-`"),
            ("sub-to-add", "`-` to `+`"),
            ("mul-to-div", "`*` to `/`"),
            ("div-to-mul", "`/` to `*`"),
            ("rem-to-mul", "`%` to `*`"),
        ],
    },
    Family {
        name: "float-arithmetic",
        profile: Profile::Balanced,
        rules: &[
            ("fadd-to-fsub", "`+` to `-`"),
            ("fsub-to-fadd", "`-` to `+`"),
            ("fmul-to-fdiv", "`*` to `/`"),
            ("fdiv-to-fmul", "`/` to `*`"),
        ],
    },
    Family {
        name: "return-replacement",
        profile: Profile::Balanced,
        rules: &[
            ("return-zero-numeric", "a returned number to `0`"),
            ("return-empty-string", "a returned string to `\"\"`"),
            ("return-true", "a returned bool to `true`"),
            ("return-false", "a returned bool to `false`"),
            ("return-nil", "a returned value that can be nil to `nil`"),
        ],
    },
    Family {
        name: "error-swallowing",
        profile: Profile::Balanced,
        rules: &[
            ("return-err-to-nil", "a returned `error` to `nil`"),
            ("nil-error-branch", "`err != nil` to `false`"),
        ],
    },
    Family {
        name: "bitwise",
        profile: Profile::Strong,
        rules: &[
            ("band-to-bor", "`&` to `|`"),
            ("bor-to-band", "`|` to `&`"),
            ("xor-to-band", "`^` to `&`"),
            ("shl-to-shr", "`<<` to `>>`"),
            ("shr-to-shl", "`>>` to `<<`"),
            ("andnot-to-band", "`&^` to `&`"),
        ],
    },
    Family {
        name: "arithmetic-assignment",
        profile: Profile::Strong,
        rules: &[
            ("add-assign-to-sub-assign", "`+=` to `-=`"),
            ("sub-assign-to-add-assign", "`-=` to `+=`"),
            ("incr-to-decr", "`++` to `--`"),
            ("decr-to-incr", "`--` to `++`"),
        ],
    },
    Family {
        name: "comparison-negation",
        profile: Profile::Strong,
        rules: &[
            ("lt-to-ge", "`<` to `>=`"),
            ("le-to-gt", "`<=` to `>`"),
            ("gt-to-le", "`>` to `<=`"),
            ("ge-to-lt", "`>=` to `<`"),
        ],
    },
    Family {
        name: "compound-assignment",
        profile: Profile::Strong,
        rules: &[
            ("mul-assign-to-div-assign", "`*=` to `/=`"),
            ("div-assign-to-mul-assign", "`/=` to `*=`"),
            ("rem-assign-to-mul-assign", "`%=` to `*=`"),
            ("band-assign-to-bor-assign", "`&=` to `|=`"),
            ("bor-assign-to-band-assign", "`|=` to `&=`"),
            ("xor-assign-to-band-assign", "`^=` to `&=`"),
            ("shl-assign-to-shr-assign", "`<<=` to `>>=`"),
            ("shr-assign-to-shl-assign", "`>>=` to `<<=`"),
            ("andnot-assign-to-band-assign", "`&^=` to `&=`"),
            ("compound-assign-to-assign", "any compound assignment to `=`"),
        ],
    },
    Family {
        name: "sign",
        profile: Profile::Strong,
        rules: &[("neg-to-pos", "`-x` to `+x`"), ("pos-to-neg", "`+x` to `-x`")],
    },
    Family {
        name: "loop-control",
        profile: Profile::Strong,
        rules: &[
            ("continue-to-break", "`continue` to `break`"),
            ("drop-label", "`break L` or `continue L` without its label"),
        ],
    },
    Family {
        name: "statement-deletion",
        profile: Profile::All,
        rules: &[
            ("delete-call-statement", "a call other than `panic` deleted"),
            ("delete-assignment", "a plain `=` deleted"),
            ("delete-incdec", "`++` or `--` deleted"),
        ],
    },
    Family {
        name: "comma-ok",
        profile: Profile::Strong,
        rules: &[
            ("ok-to-true", "the `ok` of a map index, type assertion or receive set to `true`"),
            ("ok-to-false", "the `ok` of a map index, type assertion or receive set to `false`"),
        ],
    },
    Family {
        name: "operand-removal",
        profile: Profile::Strong,
        rules: &[
            ("and-operand-to-true", "an operand of `&&` to `true`"),
            ("or-operand-to-false", "an operand of `||` to `false`"),
        ],
    },
    Family {
        name: "loop-iteration",
        profile: Profile::Strong,
        rules: &[
            ("loop-condition-to-false", "a `for` condition to `false`"),
            ("skip-range-body", "a `break` at the start of a `range` body"),
            ("loop-once", "a `break` at the end of a loop's body"),
        ],
    },
    Family {
        name: "case-removal",
        profile: Profile::Strong,
        rules: &[
            ("drop-case-value", "one of a case's integers, strings or errors removed"),
            ("remove-switch-case", "a case with one integer, string or error removed"),
            ("remove-select-case", "a case of a `select` removed"),
            ("remove-select-default", "the `default` of a `select` removed"),
        ],
    },
    Family {
        name: "slice-bounds",
        profile: Profile::Strong,
        rules: &[
            ("slice-low-plus-one", "`s[i:]` to `s[i+1:]`"),
            ("slice-high-minus-one", "`s[:j]` to `s[:j-1]`"),
        ],
    },
    Family {
        name: "zero-value",
        profile: Profile::Strong,
        rules: &[
            ("empty-compared-string", "a string literal beside `==` or `!=` to `\"\"`"),
            ("return-zero-struct", "a returned struct or array to `T{}`"),
            ("drop-field", "a keyed field of a struct literal removed"),
        ],
    },
    Family {
        name: "error-handling",
        profile: Profile::Strong,
        rules: &[
            ("wrap-verb-to-value", "`%w` to `%v` in `fmt.Errorf`"),
            ("errors-is-to-eq", "`errors.Is` to `==`"),
            ("recover-to-nil", "`recover()` to a nil that stops no panic"),
        ],
    },
    Family {
        name: "deferral",
        profile: Profile::Strong,
        rules: &[
            ("defer-to-call", "a deferred call made at once"),
            ("delete-defer", "a `defer` deleted"),
            ("go-to-call", "a `go` statement to a plain call"),
        ],
    },
    Family {
        name: "cancellation",
        profile: Profile::Strong,
        rules: &[
            ("context-to-background", "a passed context to `context.Background()`"),
            ("ignore-yield-result", "an iterator goes on when `yield` returns false"),
        ],
    },
    Family {
        name: "opposite-call",
        profile: Profile::Strong,
        rules: &[
            ("min-to-max", "`min` or `Min` to its twin `max` or `Max`"),
            ("max-to-min", "`max` or `Max` to its twin `min` or `Min`"),
            ("before-to-after", "`Before` to `After`"),
            ("after-to-before", "`After` to `Before`"),
            ("prefix-to-suffix", "`HasPrefix` to `HasSuffix`"),
            ("suffix-to-prefix", "`HasSuffix` to `HasPrefix`"),
        ],
    },
    Family {
        name: SYNCHRONISATION,
        profile: Profile::Strong,
        rules: &[
            ("remove-lock", "a lock and its unlocks removed, under `--race`"),
            ("lock-to-rlock", "`Lock` and its `Unlock`s to `RLock` and `RUnlock`, under `--race`"),
            ("delete-wait", "the `Wait` of a wait group deleted, under `--race`"),
        ],
    },
    Family {
        name: "condition-forcing",
        profile: Profile::All,
        rules: &[
            ("condition-to-true", "an `if` or `case` condition to `true`"),
            ("condition-to-false", "an `if` or `case` condition to `false`"),
        ],
    },
    Family {
        name: "early-exit",
        profile: Profile::All,
        rules: &[("break-to-continue", "`break` to `continue`")],
    },
    Family {
        name: "body-removal",
        profile: Profile::All,
        rules: &[
            ("empty-if-body", "the body of an `if` emptied"),
            ("empty-else-body", "the body of an `else` emptied"),
            ("empty-case-body", "the body of a `switch` or `select` clause emptied"),
        ],
    },
    Family {
        name: "number-literal",
        profile: Profile::All,
        rules: &[
            ("integer-plus-one", "an integer literal plus one"),
            ("integer-minus-one", "an integer literal minus one"),
            ("float-plus-one", "a float literal plus one"),
            ("float-minus-one", "a float literal minus one"),
            ("negate-float", "a float literal negated"),
        ],
    },
    Family {
        name: "empty-value",
        profile: Profile::All,
        rules: &[
            ("return-empty-slice", "a returned slice to an empty one"),
            ("return-empty-map", "a returned map to an empty one"),
            ("context-to-nil", "a passed context to `nil`"),
        ],
    },
    Family {
        name: "gremlins-only",
        profile: Profile::Gremlins,
        rules: &[
            ("minus-to-plus", "any `-` to `+`, which gremlins counts a second time"),
            ("complement-to-address", "`^x` to `&x`, only when it is named"),
        ],
    },
];
