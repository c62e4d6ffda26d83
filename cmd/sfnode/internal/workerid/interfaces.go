package workerid

import "net"

// Interface is a network interface that is up.
type Interface struct {
	Name     string
	Loopback bool
	MAC      net.HardwareAddr
	IPs      []net.IP
}

// ip prefers IPv4, and passes over link-local addresses.
func (i Interface) ip() []byte {
	var chosen net.IP
	for _, ip := range i.IPs {
		if !ip.IsLinkLocalUnicast() && (chosen == nil || chosen.To4() == nil && ip.To4() != nil) {
			chosen = ip
		}
	}
	return chosen
}

// SystemInterfaces lists this host's interfaces that are up, in the system's order.
func SystemInterfaces() ([]Interface, error) {
	all, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	var up []Interface
	for _, device := range all {
		if device.Flags&net.FlagUp == 0 {
			continue
		}
		addresses, err := device.Addrs()
		if err != nil {
			return nil, err
		}
		found := Interface{Name: device.Name, Loopback: device.Flags&net.FlagLoopback != 0, MAC: device.HardwareAddr}
		for _, address := range addresses {
			if network, ok := address.(*net.IPNet); ok {
				found.IPs = append(found.IPs, network.IP)
			}
		}
		up = append(up, found)
	}
	return up, nil
}
