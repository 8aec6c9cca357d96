//! The first SIGINT or SIGTERM stops the work in good order; a second ends the process at once.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::low_level;

/// Gives the work's result, or the exit code for the signal that came first. The work is dropped
/// then, which ends its processes.
pub async fn interruptible<T>(work: impl Future<Output = T>) -> Result<T, u8> {
    let already_signalled = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // One step, since two signals can be handled at the same time.
        let already_signalled = already_signalled.clone();
        let exit_if_second = move || {
            if already_signalled.swap(true, Ordering::SeqCst) {
                low_level::exit(128 + signal);
            }
        };
        // SAFETY: an atomic swap and `_exit` are safe in a signal handler.
        unsafe { low_level::register(signal, exit_if_second) }.expect("these signals may be handled");
    }
    tokio::select! {
        biased;
        signal = first_signal() => Err(128 + signal as u8),
        result = work => Ok(result),
    }
}

#[cfg(unix)]
async fn first_signal() -> i32 {
    use signal_hook::consts::{SIGHUP, SIGTSTP};
    use tokio::signal::unix::{SignalKind, signal};

    let listen = |number| signal(SignalKind::from_raw(number)).expect("these signals may be handled");
    let (mut interrupt, mut terminate, mut stop) = (listen(SIGINT), listen(SIGTERM), listen(SIGTSTP));
    // SAFETY: with no new action, sigaction only fills in the plain struct that it is given.
    let is_under_nohup = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    };
    let mut hang_up = (!is_under_nohup).then(|| listen(SIGHUP));
    loop {
        tokio::select! {
            _ = interrupt.recv() => return SIGINT,
            _ = terminate.recv() => return SIGTERM,
            Some(()) = async { hang_up.as_mut()?.recv().await } => return SIGHUP,
            _ = stop.recv() => crate::process::suspend(),
        }
    }
}

#[cfg(windows)]
async fn first_signal() -> i32 {
    tokio::signal::ctrl_c().await.expect("Ctrl-C may be handled");
    SIGINT
}
