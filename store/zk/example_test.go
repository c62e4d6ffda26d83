package zk_test

import (
	"fmt"
	"log"

	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/store/zk"
)

func Example() {
	counters, err := zk.OpenCounters([]string{"zk1:2181,zk2:2181/shop"}, "default", zk.Config{})
	if err != nil {
		log.Fatal(err)
	}
	source, err := segment.New([]segment.Store{counters})
	if err != nil {
		log.Fatal(err)
	}
	defer counters.Close()
	defer source.Close()

	// Nothing connects until source is used.
	fmt.Println(counters)
	// Output: /shop/sfnode/default/segments on ZooKeeper zk1:2181,zk2:2181
}
