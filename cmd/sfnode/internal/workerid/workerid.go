// Package workerid reads the value of --worker-id.
package workerid

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/sfnode/sfnode/internal/cluster"
)

// Choice gives the worker ID, once the cluster's settings are known.
type Choice func(cluster.Settings) (int, error)

// Host is what a worker ID can be derived from.
type Host struct {
	// Name is the node's name.
	Name       string
	Interfaces func() ([]Interface, error)
}

var (
	numberPattern  = regexp.MustCompile(`^(?:(\d{1,10})\s*:\s*)?(\d{1,10})$`)
	ordinalPattern = regexp.MustCompile(`^[^.]*-(\d{1,9})(?:\.|$)`)
)

// Parse reads N, DATACENTER:MACHINE, ordinal, ip[:INTERFACE] or mac[:INTERFACE].
func Parse(text string, host Host) (Choice, error) {
	text = strings.TrimSpace(text)
	if numbers := numberPattern.FindStringSubmatch(text); numbers != nil {
		return fixed(numbers[1], numbers[2])
	}
	switch source, interfaceName, _ := strings.Cut(text, ":"); {
	case strings.EqualFold(text, "ordinal"):
		return ordinal(host.Name)
	case strings.EqualFold(source, "ip"):
		return lowBits(host, interfaceName, "IP", Interface.ip)
	case strings.EqualFold(source, "mac"):
		return lowBits(host, interfaceName, "MAC", func(i Interface) []byte { return i.MAC })
	}
	return nil, errors.New("want a number, DATACENTER:MACHINE, ordinal, ip, mac, ip:INTERFACE or mac:INTERFACE")
}

func fixed(datacenterText, machineText string) (Choice, error) {
	machine, err := strconv.Atoi(machineText)
	if datacenterText == "" {
		return func(cluster.Settings) (int, error) { return machine, nil }, err
	}
	datacenter, datacenterErr := strconv.Atoi(datacenterText)
	return func(settings cluster.Settings) (int, error) {
		if settings.Layout.DatacenterBits == 0 {
			return 0, fmt.Errorf("layout %v has no datacenter bits; give one number", settings.Layout)
		}
		return settings.Layout.JoinWorker(datacenter, machine)
	}, errors.Join(err, datacenterErr)
}

// ordinal counts from the start of the range, and never wraps: pod 3 of 512-1023 is 515.
func ordinal(name string) (Choice, error) {
	match := ordinalPattern.FindStringSubmatch(name)
	if match == nil {
		return nil, fmt.Errorf("the node's name %q does not end in -NUMBER, as a StatefulSet's pods do", name)
	}
	number, err := strconv.Atoi(match[1])
	return func(settings cluster.Settings) (int, error) { return settings.Workers.First + number, nil }, err
}

// lowBits takes the address modulo the size of the range: for 0-1023, its low 10 bits.
func lowBits(host Host, interfaceName, kind string, addressOf func(Interface) []byte) (Choice, error) {
	interfaces, err := host.Interfaces()
	if err != nil {
		return nil, err
	}
	for _, candidate := range interfaces {
		address := addressOf(candidate)
		if len(address) < net.IPv4len || candidate.Name != interfaceName && (interfaceName != "" || candidate.ip() == nil || candidate.Loopback) {
			continue
		}
		var low int64
		for _, b := range address[len(address)-net.IPv4len:] {
			low = low<<8 | int64(b)
		}
		return func(settings cluster.Settings) (int, error) {
			return settings.Workers.First + int(low%int64(settings.Workers.Size())), nil
		}, nil
	}
	if interfaceName != "" {
		return nil, fmt.Errorf("no interface %q is up and has an address (%s)", interfaceName, kind)
	}
	return nil, fmt.Errorf("no interface but loopback is up and has an address (%s)", kind)
}
