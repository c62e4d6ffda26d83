package example;

import io.github.sfnode.sfnode.spring.SfnodeId;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
class Purchase {
  @Id @SfnodeId Long id;

  @SfnodeId("order")
  String orderNo;
}
