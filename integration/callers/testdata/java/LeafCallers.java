import feign.Feign;
import feign.FeignException;
import feign.Headers;
import feign.Param;
import feign.RequestLine;
import feign.jackson.JacksonDecoder;
import java.util.function.Supplier;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.client.RestTemplate;

/** Calls Leaf's routes as Leaf's users do. Prints a name, a tab and a result on each line. */
final class LeafCallers {
  private static final String URL = System.getenv("CALLER_URL");
  private static final String BEARER = "Bearer " + System.getenv("CALLER_TOKEN");
  private static final int CALLS = Integer.parseInt(System.getenv("CALLER_CALLS"));
  private static final String ROUTE = "/api/{kind}/get/{key}";

  public interface Leaf {
    @RequestLine("GET " + ROUTE)
    String text(@Param("kind") String kind, @Param("key") String key);

    @RequestLine("GET " + ROUTE + "/")
    @Headers("Accept: application/json")
    Long number(@Param("kind") String kind, @Param("key") String key);
  }

  public static void main(String[] args) {
    RestTemplate rest = new RestTemplate();
    rest.getClientHttpRequestInitializers()
        .add(request -> request.getHeaders().set("Authorization", BEARER));
    Leaf plain = feign().target(Leaf.class, URL);
    Leaf json = feign().decoder(new JacksonDecoder()).target(Leaf.class, URL);

    for (String kind : new String[] {"snowflake", "segment"}) {
      repeat("RestTemplate Long", () -> rest.getForObject(URL + ROUTE, Long.class, kind, "orders"));
      repeat(
          "RestTemplate String",
          () -> rest.postForObject(URL + ROUTE, null, String.class, kind, "orders.id"));
      repeat("Feign String", () -> plain.text(kind, "orders"));
      repeat("Feign Long", () -> json.number(kind, "orders"));
    }
    try {
      rest.getForObject(URL + ROUTE, Long.class, "segment", "typo");
    } catch (HttpServerErrorException e) {
      System.out.println("RestTemplate typo\t" + e.getStatusCode().value());
    }
    try {
      json.number("segment", "typo");
    } catch (FeignException e) {
      System.out.println("Feign typo\t" + e.status());
    }
  }

  private static Feign.Builder feign() {
    return Feign.builder().requestInterceptor(request -> request.header("Authorization", BEARER));
  }

  private static <T> void repeat(String name, Supplier<T> call) {
    for (int i = 0; i < CALLS; i++) {
      System.out.println(name + "\t" + call.get());
    }
  }
}
