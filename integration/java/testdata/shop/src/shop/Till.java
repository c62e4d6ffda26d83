package shop;

import io.github.sfnode.sfnode.spring.IdAsString;
import io.github.sfnode.sfnode.spring.SfnodeId;
import java.util.Arrays;
import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Till {
  static final String RECEIPT =
      "{'id':'1','key':'2','array':['3'],'list':['4'],'cents':5,'sums':[6],'totals':[7]}";

  public static class Receipt {
    @SfnodeId private Long id = 1L;
    @SfnodeId private long secret = 9;
    @IdAsString public long key = 2;
    @IdAsString public long[] array = {3};
    @IdAsString public List<Long> list = Arrays.asList(4L);
    public long cents = 5;
    public long[] sums = {6};
    public List<Long> totals = Arrays.asList(7L);

    public Long getId() {
      return id;
    }

    public void setId(Long id) {
      this.id = id;
    }
  }

  @PostMapping("/echo")
  Receipt echo(@RequestBody Receipt receipt) {
    return receipt;
  }

  @GetMapping("/one")
  @IdAsString
  long one() {
    return 1;
  }

  @GetMapping("/many")
  @IdAsString
  List<Long> many() {
    return Arrays.asList(1L, 2L);
  }

  @GetMapping("/count")
  Long count() {
    return 3L;
  }
}
