package shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ${jdbc-slice}.DataJdbcTest;
import com.baomidou.mybatisplus.core.toolkit.IdWorker;
import io.github.sfnode.sfnode.spring.SfnodeAutoConfiguration;
import io.github.sfnode.sfnode.spring.SfnodeId;
import io.github.sfnode.sfnode.spring.SfnodeIds;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.data.annotation.Id;
import org.springframework.data.jdbc.core.JdbcAggregateTemplate;
import org.springframework.test.context.ActiveProfiles;

/** A newer context with a mock stays open beside this one, as in the cache of a test run. */
@DataJdbcTest
@ActiveProfiles("sfnode-test")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class JdbcSliceTest {
  final AnnotationConfigApplicationContext newer = new AnnotationConfigApplicationContext();

  @BeforeAll
  void openANewerContext() {
    newer.registerBean(SfnodeIds.class, () -> () -> 0);
    newer.register(SfnodeAutoConfiguration.class);
    newer.refresh();
    assertThat(IdWorker.getId()).isZero();
  }

  @AfterAll
  void closeIt() {
    newer.close();
  }

  @Test
  void theSliceAndIdWorkerGetIds(@Autowired Baskets baskets) {
    Baskets.Basket saved = baskets.save(new Baskets.Basket());
    assertThat(saved.orderNo).matches(ShopTest.ORDER_NO);
    assertThat(saved.id).isGreaterThan(1L << 32).isLessThan(IdWorker.getId());
  }

  /** No repository and no scan shows it to Spring Data, which meets it at the first insert. */
  static class Item {
    @Id @SfnodeId Long id;
  }

  @Test
  void aClassThatSpringDataHasNotSeenIsFilled(@Autowired JdbcAggregateTemplate template) {
    assertThat(template.insert(new Item()).id).isGreaterThan(1L << 32);
  }

  @Test
  void anEmptyKeyThatMeansAnUpdateIsRefused(@Autowired JdbcAggregateTemplate template) {
    Parcel parcel = new Parcel();
    assertThatThrownBy(() -> template.save(parcel)).hasStackTraceContaining("Parcel.id: Spring Data JDBC takes");
  }

  static class Parcel {
    @Id @SfnodeId Long id = 0L;
  }
}
