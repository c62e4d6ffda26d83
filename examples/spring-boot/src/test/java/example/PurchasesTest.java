package example;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.data.jpa.test.autoconfigure.DataJpaTest;
import org.springframework.test.context.ActiveProfiles;

@DataJpaTest
@ActiveProfiles("sfnode-test") // IDs without ZooKeeper
class PurchasesTest {
  @Test
  void purchasesGetKeysAndNumbers(@Autowired Purchases purchases) {
    Purchase first = purchases.save(new Purchase());
    assertThat(purchases.save(new Purchase()).id).isGreaterThan(first.id);
    assertThat(first.orderNo).matches("ORD\\d{8}-000001");
  }
}
