//! Has the kernel refuse writes outside some directories, where there are no namespaces. See landlock(7).

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    path_beneath_rules,
};

use crate::process::checked;

/// Writes to these change no file.
const DEVICES: [&str; 7] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts", "/proc"];

pub struct Restriction(OwnedFd);

impl Restriction {
    pub fn to<'a>(writable: impl IntoIterator<Item = &'a Path>) -> io::Result<Self> {
        // The first version forbids every move between directories. The third can forbid truncation.
        let writes = AccessFs::from_write(ABI::V3);
        let ruleset = || -> Result<Option<OwnedFd>, RulesetError> {
            let required = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
            let required = required.handle_access(AccessFs::from_write(ABI::V2))?;
            let created =
                required.set_compatibility(CompatLevel::BestEffort).handle_access(writes)?.create()?;
            let paths = writable.into_iter().chain(DEVICES.map(Path::new));
            Ok(created.add_rules(path_beneath_rules(paths, writes))?.into())
        };
        ruleset().map_err(io::Error::other)?.map(Self).ok_or_else(|| io::ErrorKind::Unsupported.into())
    }

    /// The calling process must be a child.
    pub fn apply(&self) -> io::Result<()> {
        rustix::thread::set_no_new_privs(true)?;
        // SAFETY: the descriptor is open, and the call takes no pointer.
        checked(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, self.0.as_raw_fd(), 0) }).map(drop)
    }
}
