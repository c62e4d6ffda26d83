<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>shop</groupId>
    <artifactId>shop</artifactId>
    <version>1</version>
  </parent>
  <artifactId>boot4</artifactId>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <spring-boot.version>4.2.1</spring-boot.version>
    <spring-cloud.version>5.1.1</spring-cloud.version>
    <mybatis-plus.starter>mybatis-plus-spring-boot4-starter</mybatis-plus.starter>
    <metrics-in-tests>// Boot 4 leaves them on.</metrics-in-tests>
    <web-slice>org.springframework.boot.webmvc.test.autoconfigure</web-slice>
    <jdbc-slice>org.springframework.boot.data.jdbc.test.autoconfigure</jdbc-slice>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.springdoc</groupId>
      <artifactId>springdoc-openapi-starter-webmvc-api</artifactId>
      <version>3.3.0</version>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-webmvc-test</artifactId>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-data-jdbc-test</artifactId>
    </dependency>
  </dependencies>
</project>
