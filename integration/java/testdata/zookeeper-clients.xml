<?xml version="1.0" encoding="UTF-8"?>
<!-- Fetches the older ZooKeeper clients that the node is tested with. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>test</groupId>
  <artifactId>zookeeper-clients</artifactId>
  <version>1</version>
  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.7.0</version>
        <configuration>
          <artifactItems>
            <artifactItem>
              <groupId>org.apache.zookeeper</groupId>
              <artifactId>zookeeper</artifactId>
              <version>${oldest}</version>
            </artifactItem>
            <artifactItem>
              <groupId>org.apache.zookeeper</groupId>
              <artifactId>zookeeper</artifactId>
              <version>${middle}</version>
            </artifactItem>
            <artifactItem>
              <groupId>org.apache.zookeeper</groupId>
              <artifactId>zookeeper-jute</artifactId>
              <version>${middle}</version>
            </artifactItem>
            <!-- The oldest client's SASL code calls Log4j 1. -->
            <artifactItem>
              <groupId>org.slf4j</groupId>
              <artifactId>log4j-over-slf4j</artifactId>
              <version>2.0.17</version>
            </artifactItem>
          </artifactItems>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
