//! One worker's share of the isolation: its directories, its namespaces and its claims on ports.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use camino::{Utf8Path, Utf8PathBuf};

use super::binary::BinaryDirectory;
use super::journal::{self, Rules, Writes};
use super::kernel::Confiner;
use super::ports::Claims;
use super::refusal::refused_path;
use super::{Isolation, Level};
use crate::error::Result;
use crate::files;
use crate::process::Job;

pub struct Conditions<'a> {
    pub level: Level,
    pub has_mutant: bool,
    /// Whether the kernel is to show its sockets, which costs about half a millisecond.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux can watch"))]
    pub watches_sockets: bool,
    /// What the tests have changed with no mutant.
    pub usual: &'a Writes,
    /// Ports that the process is known to need, and owns from the start.
    pub ports: &'a BTreeSet<u16>,
}

/// What the kernel has shown of a process's sockets so far.
pub(super) type Sightings = Arc<Sighted>;

#[derive(Default)]
pub(super) struct Sighted {
    pub outside: OnceLock<SocketAddr>,
    pub clashed: OnceLock<u16>,
    pub shared_socket: OnceLock<()>,
}

/// What isolation did to a process.
#[derive(Debug, Default)]
pub struct Observed {
    /// A program that has the guards in `os` ran with no mutant.
    pub saw_guards: bool,
    /// A write that failed only because of the isolation.
    pub refused: Option<Utf8PathBuf>,
    /// It looked for a server that its own network does not have.
    pub outside: Option<SocketAddr>,
    /// It may have connected to the Unix socket of a server on the machine.
    pub shares_a_socket: bool,
    /// If it needed a port that another process owned: that one, and those that it owned itself.
    pub contested: BTreeSet<u16>,
    pub writes: Writes,
}

pub struct Sandbox {
    confiner: Confiner,
    temporary: Utf8PathBuf,
    in_temporary: BinaryDirectory,
    /// On the disk of the binaries.
    in_state: BinaryDirectory,
    /// Where that appears in namespaces, which is where `go test` would have put it.
    grafted: Utf8PathBuf,
    claims: Claims,
}

impl Sandbox {
    pub fn new(isolation: &Isolation, worker: usize) -> Result<Self> {
        let places = &isolation.places;
        let (temporary, state) =
            (places.scratch.join(worker.to_string()), places.binaries().join(worker.to_string()));
        let (in_temporary, in_state) =
            (BinaryDirectory::below(temporary.clone()), BinaryDirectory::below(state));
        in_temporary.clean()?;
        in_state.clean()?;
        let claims = Claims {
            directory: places.claims().into(),
            owner: places.state.join(format!("{worker}.journal")).into(),
        };
        files::create_directory(&claims.directory)?;
        files::write(&claims.owner, "")?;
        // Where changes are real, the directory to mount it on would be left behind.
        let is_real = places.writable.iter().any(|top| places.builds.starts_with(top));
        let grafted = if is_real { in_state.path.clone() } else { in_state.moved_to(&places.builds) };
        let confiner = Confiner::new(places, (&in_state.path, &grafted));
        Ok(Self { confiner, grafted, temporary, in_temporary, in_state, claims })
    }

    /// `None` if the process is to have the same as by hand.
    pub fn temporary(&self, level: Level) -> Option<&Utf8Path> {
        matches!(level, Level::Landlock | Level::Portable).then_some(&self.temporary)
    }

    /// Gives the path by which to start a test binary.
    pub fn place_binary(&mut self, level: Level, binary: &Utf8Path) -> Result<Utf8PathBuf> {
        if level.has_namespaces() {
            return Ok(self
                .grafted
                .join(self.in_state.link_or_copy(binary)?.file_name().unwrap_or_default()));
        }
        self.in_temporary.link(binary)?.map_or_else(|| self.in_state.link_or_copy(binary), Ok)
    }

    /// For when something else may have changed the machine's files.
    pub fn refresh(&mut self) {
        self.confiner.forget();
    }

    /// The job must have ended before the [`Occupied`] is dropped.
    pub fn admit<'a>(
        &'a mut self,
        isolation: &'a Isolation,
        job: Job,
        conditions: &Conditions,
    ) -> Result<(Job, Occupied<'a>)> {
        let (places, level) = (&isolation.places, conditions.level);
        let mut own = places.writable.clone();
        own.extend([self.temporary.clone(), places.modules.clone()]);
        let has_guards = isolation.has_guards();
        let job =
            job.env(&[(journal::VARIABLE.into(), has_guards.then(|| self.claims.owner.clone().into()))]);
        if has_guards {
            let claims = places.claims();
            let claims = (!isolation.can_watch_sockets_at(level)).then_some(claims.as_path());
            // In namespaces the guards are there only for ports. Every path lies below the empty one.
            let own = if level.has_namespaces() { &[Utf8PathBuf::new()] } else { &own[..] };
            let rules = Rules { own, usual: conditions.usual, is_learning: !conditions.has_mutant, claims };
            journal::begin(&self.claims.owner, &rules)?;
        }
        let sightings = Sightings::default();
        let job =
            self.confiner.confine(&isolation.kernel, job, conditions, &own, &self.claims, &sightings)?;
        if let Some(&taken) = conditions.ports.iter().find(|&&port| !self.claims.take(port)) {
            sightings.clashed.get_or_init(|| taken);
        }
        let has_mutant = conditions.has_mutant;
        Ok((job, Occupied { sandbox: self, isolation, level, has_mutant, own, sightings }))
    }
}

/// A sandbox with a process in it. Dropping this undoes what the process did.
pub struct Occupied<'a> {
    sandbox: &'a mut Sandbox,
    isolation: &'a Isolation,
    level: Level,
    has_mutant: bool,
    own: Vec<Utf8PathBuf>,
    sightings: Sightings,
}

impl Occupied<'_> {
    fn notes(&self) -> journal::Notes {
        if self.isolation.has_guards() {
            journal::read(&self.sandbox.claims.owner)
        } else {
            Default::default()
        }
    }

    /// Whether the process will have to run again, whatever else it does.
    pub fn is_void(&self) -> bool {
        let Sighted { outside, clashed, .. } = &*self.sightings;
        outside.get().is_some() || clashed.get().is_some() || self.notes().clashed.is_some()
    }

    /// The part of [`Self::size`] that takes memory rather than disk.
    pub fn size_in_memory(&self) -> u64 {
        self.sandbox.confiner.size()
    }

    /// The bytes that it has written outside its tree.
    pub fn size(&self) -> u64 {
        let Sandbox { confiner, in_state, in_temporary, .. } = &*self.sandbox;
        in_state.size() + if self.level.has_namespaces() { confiner.size() } else { in_temporary.size() }
    }

    /// `failure` is what the process printed, if it failed.
    pub fn finish(self, failure: Option<&str>) -> Observed {
        let notes = self.notes();
        let is_own = |path: &Utf8Path| {
            self.own.iter().any(|top| path.starts_with(top))
                || (self.level.has_namespaces() && path == self.isolation.places.temporary)
        };
        let clashed = self.sightings.clashed.get().copied().or(notes.clashed);
        let with_own_ports = |port| self.sandbox.claims.release().into_iter().chain([port]).collect();
        Observed {
            refused: notes.refused.or_else(|| refused_path(self.level, failure?, is_own)),
            outside: self.sightings.outside.get().copied(),
            shares_a_socket: self.sightings.shared_socket.get().is_some(),
            contested: clashed.map(with_own_ports).unwrap_or_default(),
            writes: notes.writes,
            saw_guards: notes.saw_guards,
        }
    }
}

impl Drop for Occupied<'_> {
    // What cannot be removed now goes with the run's directories, or stops the next process from starting.
    fn drop(&mut self) {
        if self.level != Level::OwnNetwork {
            self.sandbox.claims.release();
        }
        if self.has_mutant {
            // These did not exist until the process made them, under names that it never has with no mutant.
            self.notes().writes.created.iter().for_each(|path| drop(files::remove(path)));
        }
        let _ = self.sandbox.in_state.clean();
        match self.level.has_namespaces() {
            true => self.sandbox.confiner.clean(),
            false => drop(self.sandbox.in_temporary.clean()),
        }
    }
}
