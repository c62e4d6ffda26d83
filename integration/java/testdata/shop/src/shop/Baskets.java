package shop;

import io.github.sfnode.sfnode.spring.SfnodeId;
import java.util.HashSet;
import java.util.Set;
import org.springframework.data.annotation.Id;
import org.springframework.data.relational.core.mapping.Table;
import org.springframework.data.repository.CrudRepository;

interface Baskets extends CrudRepository<Baskets.Basket, Long> {
  @Table
  class Basket {
    @Id @SfnodeId long id;

    @SfnodeId("order")
    String orderNo;

    Set<BasketLine> lines = new HashSet<>();
  }

  /** It cannot change, like a record. */
  class BasketLine {
    @Id @SfnodeId final String id;

    BasketLine(String id) {
      this.id = id;
    }
  }
}
