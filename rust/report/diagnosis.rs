//! Why a mutant survived, in words.

use crate::catalog::Mutant;
use crate::verdict::Survival;

/// Advice would come too soon for a provisional survivor.
pub const PROVISIONAL: &str =
    "The run ended before all its tests had run, and one may yet kill it. Run again.";

pub fn diagnose(mutant: &Mutant, survival: Survival, reaching: usize, sameness: Option<&str>) -> String {
    let tests = match reaching {
        0 => "the tests".to_owned(),
        1 => "the test that reaches this".to_owned(),
        count => format!("the {count} tests that reach this"),
    };
    match survival {
        Survival::Uncovered => "No test reaches this. Test this code.".to_owned(),
        Survival::Uninfected => {
            format!(
                "In {tests}, {}. Add an input that changes that.",
                sameness.unwrap_or("the edit never changed a value")
            )
        }
        Survival::Unasserted => {
            let subject = match (mutant.family.as_str(), mutant.rule.as_str()) {
                (_, "return-err-to-nil") => " on the error that is returned",
                (_, "nil-error-branch") => " on what follows from this error",
                (_, "lt-to-le" | "le-to-lt" | "gt-to-ge" | "ge-to-gt") => " for when the two sides are equal",
                ("return-replacement", _) => " on the value that is returned",
                ("condition-negation", _) => " on what this condition decides",
                ("statement-deletion", _) => " on what this statement does",
                _ => "",
            };
            // Other guards often cannot tell whether a value changed without running the code twice.
            match mutant.family.as_str() {
                "comparison" | "condition-negation" | "boolean-literal" => {
                    format!("The edit took effect, but {tests} still passed. Add an assertion{subject}.")
                }
                _ => format!(
                    "The edit ran, but {tests} still passed. Add an assertion{subject}, or an input for which the edit matters."
                ),
            }
        }
    }
}
