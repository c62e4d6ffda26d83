package peer;

import cn.hutool.core.lang.Snowflake;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Returns Snowflake IDs from Leaf's stack: Spring MVC on Tomcat. It has no store or metrics. */
@SpringBootApplication
@RestController
public class IdServer {
  private final Snowflake ids = new Snowflake(1, 1);

  public static void main(String[] args) {
    SpringApplication.run(IdServer.class, args);
  }

  @GetMapping("/v1/id")
  String id() {
    return Long.toString(ids.nextId());
  }

  @GetMapping("/api/snowflake/get/{key}")
  String idForKey(@PathVariable String key) {
    return id();
  }

  @GetMapping("/readyz")
  String ready() {
    return "ready";
  }
}
