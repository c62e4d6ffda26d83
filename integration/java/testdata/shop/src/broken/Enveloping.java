package broken;

import io.github.sfnode.sfnode.spring.IdAsString;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.RestController;

/** It must stop the start, since nothing tells the ID from the envelope's other longs. */
@RestController
public class Enveloping {
  static class Envelope<T> {
    T data;
  }

  @IdAsString
  ResponseEntity<Envelope<Long>> id() {
    return ResponseEntity.ok(new Envelope<>());
  }
}
