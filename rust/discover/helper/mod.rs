//! Talks to the Go helper.

mod build;
pub(super) mod mutators;
mod problems;

use std::fs::File;

use camino::Utf8PathBuf;
use serde::de::DeserializeOwned;

use super::protocol::{Analysis, Request};
use crate::catalog::rules;
use crate::error::{Code, Error, OnPath, Result};
use crate::files;
use crate::process::Job;
use crate::workspace::Workspace;
pub use problems::warnings;

pub struct Helper {
    program: Utf8PathBuf,
    /// The names of the custom mutators in it, in order.
    custom: Vec<String>,
}

/// Also checks the operators, since only the helper knows all their names.
pub async fn ensure_built(workspace: &Workspace) -> Result<Helper> {
    let linked = mutators::Linked::gather(workspace).await?;
    let mut helper = Helper { program: build::program(workspace, &linked).await?, custom: Vec::new() };
    if !linked.files.is_empty() {
        helper.custom = helper.ask(workspace, "mutators", None).await?.map_err(|words| {
            let fix = "give each mutator a name of its own, and let no `init` panic";
            mutator_failed("the custom mutators cannot be registered", fix).with_output(words)
        })?;
        if helper.custom.is_empty() {
            let cause = "the packages in `mutation.mutators` register no mutator";
            return Err(mutator_failed(cause, "call `mutator.Register` from an `init` function"));
        }
    }
    let is_taken =
        |name: &&String| *name == rules::CUSTOM || rules::operator_names().any(|taken| taken == *name);
    if let Some(name) = helper.custom.iter().find(is_taken) {
        let cause = format!("a custom mutator takes the name `{name}`, which is built in");
        return Err(mutator_failed(&cause, "register it under another name"));
    }
    for operator in &workspace.settings.operators {
        let fix = "name a family, a rule or a custom mutator";
        operator.check(&helper.custom).map_err(|cause| Error::new(Code::Usage, cause, fix))?;
    }
    Ok(helper)
}

/// The names of the custom mutators.
pub async fn custom_rules(workspace: &Workspace) -> Result<Vec<String>> {
    Ok(ensure_built(workspace).await?.custom)
}

pub async fn analyse(workspace: &Workspace, helper: &Helper, request: &Request<'_>) -> Result<Vec<Analysis>> {
    let input = workspace.slot.temporary.join("request.json");
    files::write(&input, serde_json::to_vec(request).expect("it has only string keys"))?;
    let answer = helper.ask(workspace, "analyse", Some(File::open(&input).on("read", &input)?)).await?;
    let mut results: Vec<Analysis> = answer.map_err(|words| {
        let fix = "see that no mutator exits or recurses without end; if this happens without \
                   `mutation.mutators` too, please report it";
        match helper.custom.is_empty() {
            true => Error::new(Code::Helper, "the Go helper failed", build::REPORT_IT),
            false => mutator_failed("the Go helper stopped, with custom mutators in it", fix),
        }
        .with_output(words)
    })?;
    for file in results.iter_mut().flat_map(|result| &mut result.files) {
        problems::refuse(workspace, file, &helper.custom)?;
    }
    Ok(results)
}

fn mutator_failed(cause: &str, fix: &str) -> Error {
    Error::new(Code::MutatorFailed, cause, fix)
}

impl Helper {
    /// Gives the values of the answer, or the helper's last words.
    async fn ask<T: DeserializeOwned>(
        &self,
        workspace: &Workspace,
        verb: &str,
        input: Option<File>,
    ) -> Result<std::result::Result<Vec<T>, String>> {
        let output = workspace.slot.temporary.join("answer.json");
        files::remove(&output)?;
        let job = Job::new(&self.program, &workspace.directory()).args([verb, output.as_str()]);
        let job = input.into_iter().fold(job.owned_by(&workspace.slot.directory), Job::stdin);
        let ran = job.capture().await?;
        // A mutator may have exited with success before anything was written.
        if !ran.success || !output.is_file() {
            return Ok(Err(mutators::in_user_terms(&ran.stderr)));
        }
        let answer = std::fs::read(&output).on("read", &output)?;
        let values = serde_json::Deserializer::from_slice(&answer).into_iter();
        Ok(values.collect::<std::result::Result<_, _>>().map_err(|error| error.to_string()))
    }
}
