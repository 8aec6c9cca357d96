//! A tiny module whose verdicts are known, run through the whole engine.

use std::cell::RefCell;
use std::rc::Rc;

use camino::Utf8Path;

use crate::config::{CacheMode, Settings};
use crate::error::{Code, Error, Result};
use crate::event::Events;
use crate::report::documents::Status;
use crate::report::state::RunState;
use crate::session::Session;
use crate::verdict::{Outcome, Survival};
use crate::{files, ownership};

const SOURCE: &str = "package canary

func Sum(a, b int) int { return a + b }

func Below(a, b int) bool { return a < b }

func Double(a int) int { return a * 2 }

func Half(a int) int { return a / 2 }
";

const TEST: &str = r#"package canary

import "testing"

func TestCanary(t *testing.T) {
	Double(4)
	if Sum(2, 3) != 5 || !Below(1, 2) {
		t.Fatal("wrong")
	}
}
"#;

const EXPECTED: [(&str, Outcome, Option<Survival>); 4] = [
    ("add-to-sub", Outcome::Killed, None),
    ("lt-to-le", Outcome::Survived, Some(Survival::Uninfected)),
    ("mul-to-div", Outcome::Survived, Some(Survival::Unasserted)),
    ("div-to-mul", Outcome::Survived, Some(Survival::Uncovered)),
];

pub async fn fly(cache: &Utf8Path) -> Result<String> {
    // A fixed place keeps Go's build cache from growing with each flight.
    let root = cache.join(ownership::CANARY);
    for (name, text) in
        [("go.mod", "module canary\n\ngo 1.21\n"), ("canary.go", SOURCE), ("canary_test.go", TEST)]
    {
        files::replace(root.join(name), text)?;
    }
    // Its own go.work keeps out any that lies above the cache, but -mod=mod in GOFLAGS forbids one.
    if root.ancestors().skip(1).any(|above| above.join("go.work").exists()) {
        files::replace(root.join("go.work"), "go 1.21\n\nuse .\n")?;
    }
    let mut settings = Settings::load(&root)?;
    settings.cache_directory = cache.to_owned();
    // A stored verdict says nothing about the machine as it is now.
    settings.cache = CacheMode::Off;
    settings.operators = EXPECTED.iter().map(|(rule, ..)| rule.parse().expect("it is a rule")).collect();
    let state = Rc::new(RefCell::new(RunState::starting_now()));
    let told = state.clone();
    let events = Events::new(move |event| drop(told.borrow_mut().apply(event)));
    Session::open(settings.clone(), events).await?.run().await?;
    let report = state.replace(RunState::starting_now()).into_report(&settings, Status::Completed);
    let found: Vec<_> = report
        .mutants
        .iter()
        .map(|m| (m.mutant.rule.as_str(), m.verdict.outcome, m.verdict.survival))
        .collect();
    if found == EXPECTED && report.summary.rebuilt == 0 {
        return Ok("a known kill and three known survivors got their verdicts".to_owned());
    }
    let cause = format!("the built-in sample got wrong verdicts, or got them without guards: {found:?}");
    Err(Error::new(Code::Unhealthy, cause, "do not trust runs here; check GOFLAGS, and please report this"))
}
