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
    <entities>jakarta</entities>
  </properties>
</project>
