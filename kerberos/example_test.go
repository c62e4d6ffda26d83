package kerberos_test

import (
	"fmt"
	"log"

	"github.com/sfnode/sfnode/kerberos"
	"github.com/sfnode/sfnode/node"
)

func ExampleNew() {
	login, err := kerberos.New(kerberos.Config{Keytab: "/etc/sfnode/sfnode.keytab", Principal: "sfnode/host1@EXAMPLE.COM"})
	if err != nil {
		log.Fatal(err)
	}
	n, err := node.Join([]string{"zk1.example.com:2181"}, node.WithZKKerberos(login))
	if err != nil {
		log.Fatal(err)
	}
	defer n.Close()
	fmt.Println(n.Next())
}
