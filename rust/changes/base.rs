//! Finds the commit to compare with, and fails rather than guess.

use jiff::Timestamp;

use super::repository::Repository;
use crate::error::{Code, Error, Result};
use crate::files;

/// GitLab's. The first is set only where HEAD is the result of a merge with it.
const COMMIT_VARIABLES: [&str; 2] = ["CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "CI_MERGE_REQUEST_DIFF_BASE_SHA"];
/// Where GitHub, GitLab, Azure Pipelines, Bitbucket, Buildkite and Jenkins name a pull request's target.
const BRANCH_VARIABLES: [&str; 6] = [
    "GITHUB_BASE_REF",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
    "SYSTEM_PULLREQUEST_TARGETBRANCH",
    "BITBUCKET_PR_DESTINATION_BRANCH",
    "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
    "CHANGE_TARGET",
];

pub struct Base {
    /// As a person would name it.
    pub name: String,
    pub commit: String,
}

impl Repository {
    /// The pull request's base under CI, and otherwise the merge base with HEAD's upstream.
    pub async fn default_base(&self) -> Result<Base> {
        if let Some(base) = self.pull_request_base().await? {
            return Ok(base);
        }
        self.head().await?;
        match self.find(&["rev-parse", "--abbrev-ref", "@{upstream}"]).await? {
            Some(name) => self.fork_from("@{upstream}", &name).await,
            None => Err(Error::new(
                Code::NoBase,
                "--changed has no base: this is no pull request, and HEAD has no upstream branch",
                "name one, as in --changed=origin/main, or --changed=HEAD for what is not committed",
            )),
        }
    }

    /// `None` unless a CI system says that it is building a pull request.
    async fn pull_request_base(&self) -> Result<Option<Base>> {
        let branch = BRANCH_VARIABLES.into_iter().find_map(setting);
        let branch = branch.as_deref().map(|name| name.strip_prefix("refs/heads/").unwrap_or(name));
        if let Some(commit) = COMMIT_VARIABLES.into_iter().find_map(setting).or_else(merge_queue_base) {
            return self.fork_from(&commit, branch.unwrap_or(&commit)).await.map(Some);
        }
        let Some(branch) = branch else { return Ok(None) };
        let remote = format!("origin/{branch}");
        // GitHub checks out a merge whose first parent is the base, so two commits are history enough.
        let is_trial_merge = setting("GITHUB_REF")
            .is_some_and(|name| name.starts_with("refs/pull/") && name.ends_with("/merge"))
            && setting("GITHUB_SHA") == Some(self.head().await?)
            && self.commit("HEAD^2").await?.is_some();
        let reference = if is_trial_merge { "HEAD^1".to_owned() } else { format!("refs/remotes/{remote}") };
        self.fork_from(&reference, &remote).await.map(Some)
    }

    /// Where HEAD left a branch, tag or commit.
    pub async fn merge_base(&self, reference: &str) -> Result<Base> {
        if reference.is_empty() {
            let fix = "name a branch or commit, or leave out the `=` for the default";
            return Err(Error::new(Code::NoBase, "--changed= names no base", fix));
        }
        self.fork_from(reference, reference).await
    }

    /// The last first-parent commit before a moment, which the user called `when`.
    pub(super) async fn base_before(&self, when: &str, moment: Timestamp) -> Result<Base> {
        let (head, limit) = (self.head().await?, format!("--min-age={}", moment.as_second().max(0)));
        let cause = format!("no commit is older than {when} ({moment:.0})");
        match self.find(&["rev-list", "--first-parent", "--max-count=1", &limit, &head, "--"]).await? {
            Some(commit) => Ok(Base { name: when.to_owned(), commit }),
            None if self.is_shallow => Err(too_shallow(&cause)),
            None => Err(Error::new(
                Code::NoBase,
                cause,
                "give a later time, or leave out --since to take every line",
            )),
        }
    }

    async fn fork_from(&self, reference: &str, name: &str) -> Result<Base> {
        let head = self.head().await?;
        let Some(tip) = self.commit(reference).await? else { return Err(self.unknown(name).await?) };
        let cause = format!("the commit where HEAD left `{name}` cannot be found");
        let Some(commit) = self.find(&["merge-base", &head, &tip]).await? else {
            let unrelated = Error::new(Code::NoBase, &cause, "they share no history; name another base");
            return Err(if self.is_shallow { too_shallow(&cause) } else { unrelated });
        };
        // Where either side's own history is cut off, a later common commit may lie beyond the cut.
        if self.is_shallow && commit != tip && commit != head {
            let sides = format!("{head}...{tip}");
            if self.find(&["rev-list", "--max-parents=0", &sides, "--"]).await?.is_some() {
                return Err(too_shallow(&cause));
            }
        }
        Ok(Base { name: name.to_owned(), commit })
    }

    async fn head(&self) -> Result<String> {
        let fix = "commit first, or leave out --changed, --changed-tests and --since";
        self.commit("HEAD")
            .await?
            .ok_or_else(|| Error::new(Code::NoBase, "this branch has no commit yet", fix))
    }

    async fn unknown(&self, name: &str) -> Result<Error> {
        let cause = format!("git knows no commit named `{name}`");
        Ok(if self.commit(&format!("origin/{name}")).await?.is_some() {
            Error::new(Code::NoBase, cause, format!("the remote has it: pass --changed=origin/{name}"))
        } else if self.is_shallow {
            too_shallow(&cause)
        } else {
            Error::new(Code::NoBase, cause, "fetch it, or name one that `git branch --all` lists")
        })
    }
}

fn too_shallow(cause: &str) -> Error {
    Error::new(
        Code::ShallowClone,
        format!("{cause} in this shallow clone"),
        "set `fetch-depth: 0` for actions/checkout or `GIT_DEPTH: 0` on GitLab, or run \
         `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`",
    )
}

fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// GitHub's merge queue names its base only in the event.
fn merge_queue_base() -> Option<String> {
    let event = setting("GITHUB_EVENT_PATH")
        .filter(|_| setting("GITHUB_EVENT_NAME").as_deref() == Some("merge_group"))?;
    let event: serde_json::Value = serde_json::from_str(&files::read_text(event).ok()?).ok()?;
    Some(event["merge_group"]["base_sha"].as_str()?.to_owned())
}
