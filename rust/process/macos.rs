//! Finds and measures the members of a tree through libproc.

use std::collections::HashMap;
use std::ffi::{CStr, c_int};
use std::time::Duration;

use camino::Utf8Path;

use super::usage::Sample;

// From <sys/proc_info.h>.
const PROC_ALL_PIDS: u32 = 1;
const PROC_PGRP_ONLY: u32 = 2;
const PROC_PPID_ONLY: u32 = 6;

#[repr(C)]
#[derive(Default)]
struct Timebase {
    numerator: u32,
    denominator: u32,
}

unsafe extern "C" {
    fn mach_timebase_info(timebase: *mut Timebase) -> c_int;
}

fn list(kind: u32, key: i32) -> Vec<i32> {
    let mut ids = vec![0i32; 1 << 14];
    // SAFETY: the size given is that of the buffer.
    let bytes =
        unsafe { libc::proc_listpids(kind, key as u32, ids.as_mut_ptr().cast(), (ids.len() * 4) as c_int) };
    ids.truncate(bytes.max(0) as usize / 4);
    ids.retain(|&id| id > 0);
    ids
}

/// `None` for a zombie or a process that is gone.
fn inspect(id: i32) -> Option<libc::proc_taskallinfo> {
    let size = size_of::<libc::proc_taskallinfo>() as c_int;
    // SAFETY: the struct is plain data, and the size given is its own.
    unsafe {
        let mut info: libc::proc_taskallinfo = std::mem::zeroed();
        (libc::proc_pidinfo(id, libc::PROC_PIDTASKALLINFO, 0, (&raw mut info).cast(), size) == size)
            .then_some(info)
    }
}

pub struct Census {
    leader: i32,
    /// The CPU time of each member ever seen, in Mach ticks, by ID and start time.
    seen: HashMap<(i32, u64), u64>,
}

impl Census {
    pub fn new(leader: i32, _marker: String) -> Self {
        Self { leader, seen: HashMap::new() }
    }

    fn take(&mut self) -> HashMap<i32, libc::proc_taskallinfo> {
        let still_there =
            |&(id, started): &(i32, u64)| (inspect(id)?.pbsd.pbi_start_tvsec == started).then_some(id);
        let mut pending = list(PROC_PGRP_ONLY, self.leader);
        pending.extend(self.seen.keys().filter_map(still_there));
        let mut members = HashMap::new();
        while let Some(id) = pending.pop() {
            if let Some(info) = inspect(id).filter(|_| !members.contains_key(&id)) {
                let ticks = info.ptinfo.pti_total_user + info.ptinfo.pti_total_system;
                self.seen.insert((id, info.pbsd.pbi_start_tvsec), ticks);
                members.insert(id, info);
                pending.extend(list(PROC_PPID_ONLY, id));
            }
        }
        members
    }

    pub fn members(&mut self) -> Vec<i32> {
        self.take().into_keys().collect()
    }

    pub fn sample(&mut self, _may_start_programs: bool) -> Sample {
        let members = self.take();
        let mut timebase = Timebase::default();
        // SAFETY: the pointer is valid for the call.
        unsafe { mach_timebase_info(&mut timebase) };
        let ticks: u64 = self.seen.values().sum();
        Sample {
            cpu: Duration::from_nanos(
                ticks * u64::from(timebase.numerator) / u64::from(timebase.denominator.max(1)),
            ),
            memory: members.values().map(|info| info.ptinfo.pti_resident_size).sum(),
            runnable: members.values().any(|info| info.ptinfo.pti_numrunning > 0),
        }
    }

    /// It cannot be known here.
    pub fn sleeps_past(&self, _limit: Duration) -> bool {
        false
    }
}

/// macOS hands every orphan to launchd.
pub fn adopt_orphans() {}

pub fn strays(_marker_prefix: &str, places: &[&Utf8Path]) -> Vec<i32> {
    let is_stray = |&id: &i32| {
        let mut buffer = [0u8; libc::PROC_PIDPATHINFO_MAXSIZE as usize];
        // SAFETY: the size given is that of the buffer.
        unsafe { libc::proc_pidpath(id, buffer.as_mut_ptr().cast(), buffer.len() as u32) };
        let program = CStr::from_bytes_until_nul(&buffer).unwrap_or_default().to_string_lossy();
        places.iter().any(|place| Utf8Path::new(&program).starts_with(place))
    };
    list(PROC_ALL_PIDS, 0).into_iter().filter(is_stray).collect()
}

/// Half of the machine's memory: macOS swaps long before it would report a shortage.
pub fn available_memory() -> Option<u64> {
    // SAFETY: sysconf takes no pointer.
    let pages = u64::try_from(unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) }).ok()?;
    Some(pages * rustix::param::page_size() as u64 / 2)
}
