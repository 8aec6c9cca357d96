//! Runs assay, with none of its own caches filled.

use std::time::Duration;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::module::Module;
use crate::peer::{Peer, PeerRun, Terms};
use crate::timed::median_of_quick_by;

/// Under an older go.mod it builds each mutant.
const LEAST_GO_MINOR: u32 = 21;

#[derive(Serialize, Deserialize)]
pub struct Measured {
    pub seconds: f64,
    /// `None` if it did not finish in time.
    pub mutants: Option<usize>,
}

/// Gives `None` if it fails.
pub fn recorded_or_run(module: &Module, terms: &Terms) -> Option<Measured> {
    Peer::Assay.recorded_or(module, terms, || {
        let module = module.duplicate();
        raise_go_version(&module);
        // A failure or the time limit would only come again.
        let seconds = |measured: &Result<Measured, String>| match measured {
            Ok(Measured { seconds, mutants: Some(_) }) => *seconds,
            _ => f64::INFINITY,
        };
        median_of_quick_by(|| measure(&module, terms), seconds)
    })
}

fn raise_go_version(module: &Module) {
    let go_mod: serde_json::Value =
        serde_json::from_slice(&module.run("go", "mod edit -json").stdout).unwrap();
    let minor = go_mod["Go"].as_str().and_then(|version| version.split('.').nth(1)?.parse().ok());
    if minor < Some(LEAST_GO_MINOR) {
        module.run("go", &format!("mod edit -go=1.{LEAST_GO_MINOR}"));
        // A newer go.mod must list indirect requirements too.
        module.run("go", "list -mod=mod -deps -test ./...");
    }
}

fn measure(module: &Module, &Terms { jobs, cap, .. }: &Terms) -> Result<Measured, String> {
    // It indexes only a tree that is committed.
    module.edit_each_package();
    module.commit();
    let cache = tempfile::tempdir().unwrap();
    let mut options = format!("--quiet --cache-dir {}", cache.path().display());
    if let Some(pattern) = &module.subject.pattern {
        let listed = String::from_utf8(module.run("go", &format!("list {pattern}")).stdout).unwrap();
        options += &format!(" --packages {}", listed.trim().replace('\n', ","));
    }
    let index = Peer::Assay.run(module, &format!("index {options}"), cap).unless_failed()?;
    if index.exit.is_none() {
        return Ok(Measured { seconds: index.seconds, mutants: None });
    }
    let left = cap.saturating_sub(Duration::from_secs_f64(index.seconds));
    let mutate = Peer::Assay.run(module, &format!("mutate --whole --jobs {jobs} --json {options}"), left);
    let mutants = mutate.exit.map(|_| count(&mutate).ok_or(mutate.output.clone())).transpose()?;
    Ok(Measured { seconds: index.seconds + mutate.seconds, mutants })
}

/// Survivors make it exit with a failure, so only its document shows that it finished.
fn count(run: &PeerRun) -> Option<usize> {
    #[derive(Deserialize)]
    struct Document {
        mutants: Vec<IgnoredAny>,
    }
    // Standard error is mixed in, before and after.
    let start = format!("\n{}", run.output).find("\n{")?;
    let mut documents = serde_json::Deserializer::from_str(&run.output[start..]).into_iter::<Document>();
    Some(documents.next()?.ok()?.mutants.len())
}
