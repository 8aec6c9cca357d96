//! Tells from outside that nothing can wake a Go process.
//!
//! Go's own deadlock detector is silenced by any timer, listener, cgo call or `-race`. But an idle Go
//! runtime parks all threads on futexes, except one that waits in epoll until the next timer is due.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::time::Duration;

/// Whether the process is sure to sleep for longer than `limit`, counted from when it last ran.
pub fn sleeps_past(id: i32, limit: Duration) -> bool {
    // The kernel takes milliseconds to list the sockets, so they come last.
    next_timer(id).is_some_and(|sleep| sleep > limit) && talks_only_to_itself(id) == Some(true)
}

/// `None` if a thread runs, or waits for something else.
fn next_timer(id: i32) -> Option<Duration> {
    let mut sleep = Duration::MAX;
    let mut timed_futexes = 0;
    for task in fs::read_dir(format!("/proc/{id}/task")).ok()? {
        let line = fs::read_to_string(task.ok()?.path().join("syscall")).ok()?;
        let mut words = line.split(' ');
        let call: libc::c_long = words.next()?.parse().ok()?;
        let timeout = u64::from_str_radix(words.nth(3)?.strip_prefix("0x")?, 16).ok()?;
        match call {
            libc::SYS_futex => timed_futexes += u32::from(timeout != 0),
            libc::SYS_epoll_pwait if (timeout as i32) < 0 => {}
            libc::SYS_epoll_pwait => sleep = sleep.min(Duration::from_millis(timeout)),
            _ => return None,
        }
    }
    // The runtime's monitor thread has a timeout of its own, and wakes no goroutine by it.
    (timed_futexes <= 1).then_some(sleep)
}

fn talks_only_to_itself(id: i32) -> Option<bool> {
    let mut sockets = HashSet::new();
    for descriptor in fs::read_dir(format!("/proc/{id}/fd")).ok()? {
        let target = fs::read_link(descriptor.ok()?.path()).ok()?;
        let target = target.to_str()?;
        if let Some(inode) = target.strip_prefix("socket:[") {
            sockets.insert(inode.trim_end_matches(']').to_owned());
        } else if target.starts_with("anon_inode:") && !target.contains("[event") {
            return Some(false);
        }
    }
    if sockets.is_empty() {
        return Some(true);
    }
    let read = |table| fs::read_to_string(format!("/proc/{id}/net/{table}")).unwrap_or_default();
    let network = |process: &str| fs::read_link(format!("/proc/{process}/ns/net")).ok();
    if network(&id.to_string())? != network("self")? {
        return Some(has_no_outside_peer(&sockets, &read("unix")));
    }
    Some(all_listen_or_pair_up(&sockets, &(read("tcp") + &read("tcp6"))))
}

/// A worker's own network leads out only through a Unix socket. The far end of each stream is listed in the
/// network of the process that connected.
fn has_no_outside_peer(sockets: &HashSet<String>, table: &str) -> bool {
    const STREAM: &str = "0001";
    let rows = table.lines().skip(1).map(|line| line.split_whitespace().collect::<Vec<_>>());
    let is_own =
        |row: Vec<&str>| matches!(row[..], [_, _, _, _, STREAM, _, inode, ..] if sockets.contains(inode));
    rows.into_iter().all(is_own)
}

/// Each socket must be a TCP listener, or connected to another of the set or to a closed one.
fn all_listen_or_pair_up(sockets: &HashSet<String>, table: &str) -> bool {
    const LISTENING: &str = "0A";
    const PEER_CLOSED: &str = "08";
    const NO_OWNER: &str = "0";
    // The last eight digits of an address are the same whether or not IPv4 is mapped into IPv6.
    let endpoint = |text: &'_ str| text[text.len().saturating_sub("0100007F:1F90".len())..].to_owned();
    let rows: Vec<Vec<&str>> = table.lines().map(|line| line.split_whitespace().collect()).collect();
    let rows = || rows.iter().filter(|row| row.len() > 9);
    let owners: HashMap<_, _> = rows().map(|row| ((endpoint(row[1]), endpoint(row[2])), row[9])).collect();
    let quiet = rows().filter(|row| sockets.contains(row[9])).filter(|row| {
        let peer = owners.get(&(endpoint(row[2]), endpoint(row[1])));
        let unaccepted_by_us =
            || rows().any(|r| r[3] == LISTENING && r[1] == row[2] && sockets.contains(r[9]));
        [LISTENING, PEER_CLOSED].contains(&row[3])
            || peer.is_some_and(|&inode| sockets.contains(inode) || (inode == NO_OWNER && unaccepted_by_us()))
    });
    quiet.count() == sockets.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TABLE: &str = "\
        0: 0100007F:1F90 00000000:0000 0A 0:0 0:0 0 0 0 11\n\
        1: 0100007F:1F90 0100007F:C000 01 0:0 0:0 0 0 0 12\n\
        2: 0100007F:C000 0100007F:1F90 01 0:0 0:0 0 0 0 13\n";

    fn quiet(inodes: &[&str]) -> bool {
        all_listen_or_pair_up(&inodes.iter().map(|&inode| inode.to_owned()).collect(), TABLE)
    }

    #[test]
    fn a_server_and_its_own_client_cannot_be_woken() {
        assert!(quiet(&["11", "12", "13"]));
    }

    #[test]
    fn in_its_own_network_only_a_unix_socket_of_another_process_can_wake_it() {
        let table = "Num RefCount Protocol Flags Type St Inode Path\n\
                     0: 2 0 00010000 0001 01 11 /tmp/s\n\
                     0: 3 0 00000000 0001 03 12\n";
        let quiet =
            |inodes: &[&str]| has_no_outside_peer(&inodes.iter().map(|&inode| inode.into()).collect(), table);
        assert_eq!([quiet(&["11", "12", "99"]), quiet(&["12"])], [true, false]);
    }

    #[test]
    fn a_client_of_another_process_or_an_unknown_socket_can() {
        assert!(!quiet(&["13"]));
        assert!(!quiet(&["11", "99"]));
    }
}
