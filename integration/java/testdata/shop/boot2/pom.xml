<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>shop</groupId>
    <artifactId>shop</artifactId>
    <version>1</version>
  </parent>
  <artifactId>boot2</artifactId>

  <properties>
    <maven.compiler.release>8</maven.compiler.release>
    <spring-boot.version>2.7.18</spring-boot.version>
    <spring-cloud.version>3.1.9</spring-cloud.version>
    <mybatis-plus.starter>mybatis-plus-boot-starter</mybatis-plus.starter>
    <metrics-in-tests>@org.springframework.boot.test.autoconfigure.actuate.metrics.AutoConfigureMetrics</metrics-in-tests>
    <persistence>javax.persistence</persistence>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.springdoc</groupId>
      <artifactId>springdoc-openapi-webmvc-core</artifactId>
      <version>1.8.0</version>
    </dependency>
  </dependencies>
</project>
