//! A tree is a job object that kills its members when its last handle closes, so it fails closed:
//! a process that cannot be put in one never runs, and none outlives the engine.

use std::io::{self, PipeWriter};
use std::mem::zeroed;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::process::Command;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use camino::Utf8Path;
use tokio::process::{Child, ChildStdout};
use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JOBOBJECTINFOCLASS, JobObjectBasicAccountingInformation,
    JobObjectExtendedLimitInformation, QueryInformationJobObject, SetInformationJobObject,
    TerminateJobObject,
};
use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED, OpenThread, ResumeThread, THREAD_SUSPEND_RESUME,
};

use super::usage::{Exit, Sample};

pub fn pipe() -> io::Result<(ChildStdout, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    Ok((ChildStdout::from_std(OwnedHandle::from(reader).into())?, writer))
}

fn succeeded(status: i32) -> io::Result<()> {
    if status == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// # Safety
/// Nothing else may own the handle.
unsafe fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    succeeded(i32::from(!handle.is_null() && handle != INVALID_HANDLE_VALUE))?;
    // SAFETY: the handle is open, and the caller gives it up.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

pub struct Tree {
    job: OwnedHandle,
    leader: Child,
    cpu_at_last_sample: Duration,
}

impl Tree {
    pub fn spawn(command: Command, _owner: &str, _may_start_daemons: bool) -> io::Result<Self> {
        // SAFETY: the limits are plain data of the size given, and the handles are open.
        unsafe {
            let job = own(CreateJobObjectW(null(), null()))?;
            let mut limits: JOBOBJECT_EXTENDED_LIMIT_INFORMATION = zeroed();
            limits.BasicLimitInformation.LimitFlags =
                JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
            let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
            succeeded(SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size))?;
            let leader = tokio::process::Command::from(command)
                .creation_flags(CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP)
                .kill_on_drop(true)
                .spawn()?;
            let (handle, id) = leader.raw_handle().zip(leader.id()).expect("a suspended process is alive");
            succeeded(AssignProcessToJobObject(job.as_raw_handle(), handle))?;
            resume(id)?;
            Ok(Self { job, leader, cpu_at_last_sample: Duration::ZERO })
        }
    }

    /// Waits for the leader and ends the rest. Gives the CPU time of the whole tree.
    pub async fn wait_for_leader(&mut self) -> io::Result<(Exit, Duration)> {
        let status = self.leader.wait().await?;
        Ok((Exit::Code(status.code().unwrap_or(1)), self.cpu()))
    }

    /// For a tree whose leader has ended.
    pub async fn end_the_rest(&mut self) {
        self.kill();
        // A dying process still holds its ports and files.
        let deadline = Instant::now() + Duration::from_secs(1);
        while self.accounts().ActiveProcesses > 0 && Instant::now() < deadline {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }

    pub fn sample(&mut self) -> Sample {
        let cpu = self.cpu();
        // SAFETY: the class fills this struct.
        let limits: JOBOBJECT_EXTENDED_LIMIT_INFORMATION =
            unsafe { self.query(JobObjectExtendedLimitInformation) };
        let runnable = cpu > std::mem::replace(&mut self.cpu_at_last_sample, cpu);
        Sample { cpu, memory: limits.PeakJobMemoryUsed as u64, runnable }
    }

    /// It cannot be known here.
    pub fn sleeps_past(&self, _limit: Duration) -> bool {
        false
    }

    pub fn kill(&mut self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) };
    }

    fn accounts(&self) -> JOBOBJECT_BASIC_ACCOUNTING_INFORMATION {
        // SAFETY: the class fills this struct.
        unsafe { self.query(JobObjectBasicAccountingInformation) }
    }

    fn cpu(&self) -> Duration {
        let used = self.accounts();
        Duration::from_nanos((used.TotalUserTime + used.TotalKernelTime) as u64 * 100)
    }

    /// # Safety
    /// `Info` must be the plain struct that belongs to `class`.
    unsafe fn query<Info>(&self, class: JOBOBJECTINFOCLASS) -> Info {
        // SAFETY: the size given is that of the struct, for which zero bytes are a valid value.
        unsafe {
            let mut info: Info = zeroed();
            let size = size_of::<Info>() as u32;
            QueryInformationJobObject(
                self.job.as_raw_handle(),
                class,
                (&raw mut info).cast(),
                size,
                null_mut(),
            );
            info
        }
    }
}

/// The standard library keeps the new process's only thread to itself, so it has to be looked up.
fn resume(process: u32) -> io::Result<()> {
    // SAFETY: the entry is plain data that states its own size, and the handles are open.
    unsafe {
        let threads = own(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0))?;
        let mut entry = THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..zeroed() };
        succeeded(Thread32First(threads.as_raw_handle(), &mut entry))?;
        while entry.th32OwnerProcessID != process {
            succeeded(Thread32Next(threads.as_raw_handle(), &mut entry))?;
        }
        let thread = own(OpenThread(THREAD_SUSPEND_RESUME, 0, entry.th32ThreadID))?;
        succeeded(i32::from(ResumeThread(thread.as_raw_handle()) != u32::MAX))
    }
}

/// Job objects leave no orphans.
pub fn adopt_orphans() {}

/// Job objects leave no strays.
pub fn end_strays(_owner: &Utf8Path, _places: &[&Utf8Path]) {}

pub fn available_memory() -> Option<u64> {
    // SAFETY: the struct is plain data that states its own size.
    unsafe {
        let mut status = MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..zeroed() };
        (GlobalMemoryStatusEx(&mut status) != 0).then_some(status.ullAvailPhys)
    }
}
