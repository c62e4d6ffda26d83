package shop;

import io.github.sfnode.sfnode.spring.IdAsString;
import io.github.sfnode.sfnode.spring.SfnodeId;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.springframework.core.MethodParameter;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.server.ServerHttpRequest;
import org.springframework.http.server.ServerHttpResponse;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyAdvice;

@RestController
class Till {
  static final String RECEIPT =
      "{'id':'1','text':null,'key':'2','array':['3'],'list':['4'],'cents':5,'sums':[6],'totals':[7],"
          + "'arrays':[['8']],'groups':{'a':[['9']]},'tables':[[10]]}";

  public static class Receipt {
    @SfnodeId private Long id = 1L;
    @SfnodeId private long secret = 9;
    @SfnodeId private String text;
    @IdAsString public long key = 2;
    @IdAsString public long[] array = {3};
    @IdAsString public List<Long> list = Arrays.asList(4L);
    public long cents = 5;
    public long[] sums = {6};
    public List<Long> totals = Arrays.asList(7L);
    @IdAsString public List<long[]> arrays = Collections.singletonList(new long[] {8});
    @IdAsString public Map<String, long[][]> groups = Collections.singletonMap("a", new long[][] {{9}});
    public List<long[]> tables = Collections.singletonList(new long[] {10});

    public Long getId() {
      return id;
    }

    public String getText() {
      return text;
    }

    public void setText(String text) {
      this.text = text;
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

  @GetMapping("/wrapped")
  @IdAsString
  ResponseEntity<Long> wrapped() {
    return ResponseEntity.ok(1L);
  }

  /** Many applications put each reply into an envelope. */
  @ControllerAdvice
  static class Envelopes implements ResponseBodyAdvice<Object> {
    public static class Envelope {
      public long time = 5;
      public Object data;
    }

    @Override
    public boolean supports(MethodParameter returned, Class<? extends HttpMessageConverter<?>> converter) {
      return returned.getMethod().getName().equals("wrapped");
    }

    @Override
    public Object beforeBodyWrite(
        Object body,
        MethodParameter returned,
        MediaType type,
        Class<? extends HttpMessageConverter<?>> converter,
        ServerHttpRequest request,
        ServerHttpResponse response) {
      Envelope envelope = new Envelope();
      envelope.data = body;
      return envelope;
    }
  }

  public static class Box<T> {
    public T data;
  }

  public static class Boxed {
    @IdAsString public List<Box<Long>> ids;
  }

  @GetMapping("/boxed")
  Boxed boxed() {
    return new Boxed();
  }

  @GetMapping("/count")
  Long count() {
    return 3L;
  }
}
