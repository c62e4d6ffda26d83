// Package java tests the Java artifacts of clients/java as they are released:
// on Java 8 and later, against real daemons, ZooKeeper and frameworks.
package java
