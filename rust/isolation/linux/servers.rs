//! The servers that run on this machine, as proc_net(5) lists them.

use std::net::{IpAddr, SocketAddr};

pub fn is_local(address: SocketAddr) -> bool {
    address.ip().is_loopback() || address.ip().is_unspecified()
}

pub struct Servers(Vec<SocketAddr>);

impl Servers {
    pub fn list() -> Self {
        // A UDP socket with no peer is listed as closed.
        const TCP_LISTEN: &str = "0A";
        const CLOSED: &str = "07";
        let tables = [("tcp", TCP_LISTEN), ("tcp6", TCP_LISTEN), ("udp", CLOSED), ("udp6", CLOSED)];
        let read = |(name, state)| {
            in_state(&std::fs::read_to_string(format!("/proc/net/{name}")).unwrap_or_default(), state)
        };
        Self(tables.into_iter().flat_map(read).collect())
    }

    /// Whether a connection would find someone on the machine's network that a private one lacks.
    pub fn may_answer(&self, address: SocketAddr) -> bool {
        let is_its_host =
            |host: IpAddr| host == address.ip() || host.is_unspecified() || address.ip().is_unspecified();
        !is_local(address)
            || self.0.iter().any(|server| server.port() == address.port() && is_its_host(server.ip()))
    }
}

fn in_state(table: &str, state: &str) -> Vec<SocketAddr> {
    let local_address = |line: &str| {
        let fields: Vec<&str> = line.split_whitespace().collect();
        let (host, port) = fields.get(1).filter(|_| fields.get(3) == Some(&state))?.split_once(':')?;
        // Each four bytes of the host are printed as a number in the machine's own byte order.
        let word = |at| Some(u32::from_str_radix(host.get(at..at + 8)?, 16).ok()?.to_ne_bytes());
        let bytes = (0..host.len()).step_by(8).map(word).collect::<Option<Vec<_>>>()?.concat();
        let host = match bytes.first_chunk::<16>() {
            Some(&all) => IpAddr::from(all),
            None => IpAddr::from(*bytes.first_chunk::<4>()?),
        };
        Some(SocketAddr::new(host.to_canonical(), u16::from_str_radix(port, 16).ok()?))
    };
    table.lines().filter_map(local_address).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_answers_only_at_its_own_address() {
        let listener = std::net::TcpListener::bind("127.0.0.2:0").unwrap();
        let (address, servers) = (listener.local_addr().unwrap(), Servers::list());
        assert!(servers.may_answer(address));
        assert!(!servers.may_answer(SocketAddr::new([127, 0, 0, 3].into(), address.port())));
        assert!(servers.may_answer("192.0.2.1:80".parse().unwrap()));
    }
}
