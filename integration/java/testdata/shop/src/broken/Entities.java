package broken;

import io.github.sfnode.sfnode.spring.SfnodeId;
import ${persistence}.*;

/** Each of these must stop the start. */
public class Entities {
  @Entity
  public static class Narrow {
    @Id @SfnodeId Integer id;
  }

  @Entity
  public static class Twice {
    @Id @GeneratedValue @SfnodeId Long id;
  }

  @Entity
  public static class Numbered {
    @Id
    @SfnodeId("order")
    Long id;
  }

  @Entity
  public static class Labelled {
    @Id Long id;
    Label label;
  }

  @Embeddable
  public static class Label {
    @SfnodeId Long barcode;
  }
}
