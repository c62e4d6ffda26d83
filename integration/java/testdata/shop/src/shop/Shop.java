package shop;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cloud.commons.util.InetUtils;
import org.springframework.cloud.commons.util.InetUtilsProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.data.jpa.repository.JpaRepository;

@SpringBootApplication
public class Shop {
  public static void main(String[] args) {
    SpringApplication.run(Shop.class, args);
  }

  /**
   * MyBatis-Plus adds its own generator if this bean of Spring Cloud's is defined before it looks.
   * That depends on the order of an application's other starters, so here it is made certain.
   */
  @Bean
  InetUtils inetUtils(InetUtilsProperties properties) {
    return new InetUtils(properties);
  }
}

interface Purchases extends JpaRepository<Purchase, Long> {}

interface Coupons extends JpaRepository<Coupon, Long> {}
