package example;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;

/** Saves one order, and prints the key and the number that sfnode gave it. */
@SpringBootApplication
public class Application {
  public static void main(String[] args) {
    try (ConfigurableApplicationContext context = SpringApplication.run(Application.class, args)) {
      Purchase saved = context.getBean(Purchases.class).save(new Purchase());
      System.out.println("Saved order " + saved.orderNo + " with the key " + saved.id);
    }
  }
}
