<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.sfnode</groupId>
    <artifactId>sfnode-parent</artifactId>
    <version>${revision}</version>
  </parent>

  <artifactId>sfnode-node</artifactId>

  <name>sfnode node</name>
  <description>Unique Snowflake IDs in process, coordinated by ZooKeeper.</description>

  <properties>
    <module.name>io.github.sfnode.sfnode.node</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>${project.groupId}</groupId>
      <artifactId>sfnode-client</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- The code calls only what 3.4 has, so an application may bring any client from 3.4 on. -->
    <dependency>
      <groupId>org.apache.zookeeper</groupId>
      <artifactId>zookeeper</artifactId>
      <version>3.9.5</version>
      <exclusions>
        <!-- The application chooses its logger. -->
        <exclusion>
          <groupId>ch.qos.logback</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
      <version>2.0.17</version>
    </dependency>
    <!-- The tests read and block the log through java.util.logging. -->
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-jdk14</artifactId>
      <version>2.0.17</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
