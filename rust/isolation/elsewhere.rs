//! Stands in for `linux/` on systems whose kernel offers an ordinary program no isolation.

use camino::{Utf8Path, Utf8PathBuf};

use super::ports::Claims;
use super::sandbox::{Conditions, Sightings};
use super::{Level, Places};
use crate::error::Result;
use crate::process::Job;

pub struct Kernel;

impl Kernel {
    pub fn find(_: &Places, _: Level) -> Result<(Self, Vec<Level>)> {
        Ok((Self, Vec::new()))
    }

    pub fn sees_ports_at(&self, _: Level) -> bool {
        false
    }
}

pub struct Confiner;

impl Confiner {
    pub fn new(_: &Places, _: (&Utf8Path, &Utf8Path)) -> Self {
        Self
    }

    pub fn confine(
        &mut self,
        _: &Kernel,
        job: Job,
        _: &Conditions,
        _: &[Utf8PathBuf],
        _: &Claims,
        _: &Sightings,
    ) -> Result<Job> {
        Ok(job)
    }

    pub fn size(&self) -> u64 {
        0
    }

    pub fn clean(&mut self) {}

    pub fn forget(&mut self) {}
}
