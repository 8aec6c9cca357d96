// This code is added to package net through -overlay, along with os.go, which see.

package net

import "os"

// goMutantsCheck returns an error if a new socket would use a port that another mutant's test has.
func goMutantsCheck(local, remote Addr) error {
	for i, address := range []Addr{local, remote} {
		var host IP
		var port int
		if tcp, _ := address.(*TCPAddr); tcp != nil {
			host, port = tcp.IP, tcp.Port
		} else if udp, _ := address.(*UDPAddr); udp != nil {
			host, port = udp.IP, udp.Port
		}
		binds := i == 0
		if port == 0 || !binds && host != nil && !host.IsLoopback() && !host.IsUnspecified() {
			continue
		}
		if _, number, _ := SplitHostPort(address.String()); !os.GoMutantsMayUsePort(number, binds) {
			return os.ErrExist
		}
	}
	return nil
}
