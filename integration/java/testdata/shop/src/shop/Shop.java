package shop;

import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cloud.commons.util.InetUtils;
import org.springframework.cloud.commons.util.InetUtilsProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.data.jpa.repository.JpaRepository;

@SpringBootApplication
public class Shop {
  /**
   * MyBatis-Plus adds its own generator if this bean of Spring Cloud's is defined before it looks.
   * That depends on the order of an application's other starters, so here it is made certain.
   */
  @Bean
  InetUtils inetUtils() {
    return new InetUtils(new InetUtilsProperties());
  }
}

interface Purchases extends JpaRepository<Purchase, Long> {}

interface Accounts extends JpaRepository<Account, Long> {}

interface Wallets extends JpaRepository<Wallet, Long> {}

interface Stocks extends JpaRepository<Stock, Stock.Key> {}
