//! Runs code in a child that shares this process's memory, as posix_spawn(3) does.
//!
//! Only a process with one thread may enter a user namespace, so that has to happen in a child. The
//! standard library would `fork` for it, which copies this process's page tables and takes longer
//! than most tests do.

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, OsString, c_char, c_int, c_void};
use std::fs::File;
use std::io::{self, PipeWriter};
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;
use std::ptr::{null, null_mut};

use rustix::process::{Pid, WaitOptions, chdir, setpgid, waitpid};

use super::Preparation;

const STACK_BYTES: usize = 256 << 10;

/// The errno of a system call that returned -1, or else what it returned.
pub fn checked(result: impl Into<i64>) -> io::Result<i64> {
    Some(result.into()).filter(|&result| result != -1).ok_or_else(io::Error::last_os_error)
}

/// Returns once the child has ended or become another program. Until then the child stands in for
/// the calling thread, which is suspended, so `work` may do whatever that thread could.
fn vfork(mut work: &mut dyn FnMut()) -> io::Result<Pid> {
    extern "C" fn start(work: *mut c_void) -> c_int {
        // SAFETY: this is the reference below, whose frame lasts while its thread is suspended.
        unsafe { (*work.cast::<&mut dyn FnMut()>())() };
        0
    }
    let mut stack = Box::<[u128]>::new_uninit_slice(STACK_BYTES / size_of::<u128>());
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::CLONE_FILES | libc::SIGCHLD;
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: the stack is aligned and outlives the child's use of it, and the sets are filled in
    // before they are read. With signals blocked, none of our handlers runs in the child.
    let child = unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        let top = stack.as_mut_ptr_range().end.cast();
        let child = checked(libc::clone(start, top, flags, (&raw mut work).cast()));
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), null_mut());
        child?
    };
    Ok(Pid::from_raw(child as i32).expect("a child has an ID"))
}

fn reap(child: Pid) {
    let _ = rustix::io::retry_on_intr(|| waitpid(Some(child), WaitOptions::empty()));
}

/// Does something whose effect on the process, such as entering a namespace, must not last.
pub fn in_child<T>(mut work: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let mut result = None;
    reap(vfork(&mut || result = Some(work()))?);
    result.unwrap_or_else(|| Err(io::Error::other("a child process was killed")))
}

/// Starts a program that is named by its path, as the leader of a new group, and gives its ID.
pub fn spawn(command: &Command, output: PipeWriter, mut prepare: Preparation) -> io::Result<i32> {
    let text = |text: &OsStr| CString::new(text.as_bytes());
    let mut variables: BTreeMap<OsString, Option<OsString>> =
        std::env::vars_os().map(|(name, value)| (name, Some(value))).collect();
    variables.extend(command.get_envs().map(|(name, value)| (name.to_owned(), value.map(OsStr::to_owned))));
    let entry = |(name, value): (&OsString, &Option<OsString>)| {
        Some(CString::new([name.as_bytes(), b"=", value.as_ref()?.as_bytes()].concat()))
    };
    let environment: Vec<CString> = variables.iter().filter_map(entry).collect::<Result<_, _>>()?;
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let words: Vec<CString> = words.map(text).collect::<Result<_, _>>()?;
    let pointers = |texts: &[CString]| -> Vec<*const c_char> {
        texts.iter().map(|text| text.as_ptr()).chain([null()]).collect()
    };
    let (argv, envp) = (pointers(&words), pointers(&environment));
    let directory = text(command.get_current_dir().map_or(".".as_ref(), |path| path.as_os_str()))?;
    let input = File::open("/dev/null")?;

    let mut become_program = || {
        prepare()?;
        setpgid(None, None)?;
        chdir(&*directory)?;
        // SAFETY: from `unshare` on, the descriptors are the child's own. Both arrays end in null.
        unsafe {
            checked(libc::unshare(libc::CLONE_FILES))?;
            for (from, to) in [(input.as_raw_fd(), 0), (output.as_raw_fd(), 1), (output.as_raw_fd(), 2)] {
                checked(libc::dup2(from, to))?;
            }
            restore_signals();
            checked(libc::execve(argv[0], argv.as_ptr(), envp.as_ptr()))
        }
    };
    let mut failure = None;
    let child = vfork(&mut || failure = become_program().err())?;
    failure.map_or(Ok(child.as_raw_pid()), |error| {
        reap(child);
        Err(error)
    })
}

/// Takes away our handlers and unblocks all signals. Rust ignores SIGPIPE, which no child expects.
fn restore_signals() {
    const LAST_STANDARD_SIGNAL: c_int = 31;
    // SAFETY: the structs are plain data, and the child has its own table of handlers.
    unsafe {
        let (mut action, default): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        for signal in 1..=LAST_STANDARD_SIGNAL {
            libc::sigaction(signal, null(), &mut action);
            if signal == libc::SIGPIPE || ![libc::SIG_DFL, libc::SIG_IGN].contains(&action.sa_sigaction) {
                libc::sigaction(signal, &default, null_mut());
            }
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &default.sa_mask, null_mut());
    }
}
