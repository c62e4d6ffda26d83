<?xml version="1.0" encoding="UTF-8"?>
<!-- The libraries of CosId.java. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>test</groupId>
  <artifactId>cosid</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>me.ahoo.cosid</groupId>
      <artifactId>cosid-zookeeper</artifactId>
      <version>4.1.1</version>
    </dependency>
  </dependencies>
</project>
