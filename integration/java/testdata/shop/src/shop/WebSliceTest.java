package shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.content;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.status;

import broken.Enveloping;
import com.baomidou.mybatisplus.core.toolkit.IdWorker;
import io.github.sfnode.sfnode.spring.SfnodeAutoConfiguration;
import io.github.sfnode.sfnode.spring.SfnodeCounters;
import io.github.sfnode.sfnode.spring.SfnodeIds;
import ${web-slice}.WebMvcTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.test.context.ActiveProfiles;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.ResultActions;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;
import org.springframework.web.servlet.config.annotation.EnableWebMvc;

@WebMvcTest
@ActiveProfiles("sfnode-test")
class WebSliceTest {
  @Autowired MockMvc mvc;

  static ResultActions echo(MockMvc mvc, String json) throws Exception {
    return mvc.perform(post("/echo").contentType("application/json").content(json.replace('\'', '"')));
  }

  @Test
  void theProfileBringsTheBeans(@Autowired SfnodeIds ids, @Autowired SfnodeCounters counters) {
    assertThat(ids.nextId()).isPositive().isLessThan(IdWorker.getId());
    assertThat(counters.nextId("bills")).isGreaterThanOrEqualTo(1000);
    assertThat(counters.nextNumber("ticket", "new")).isEqualTo("T-new-1");
  }

  @Test
  void idsAreWrittenAsStrings() throws Exception {
    echo(mvc, "{}").andExpect(content().json(Till.RECEIPT, true));
    mvc.perform(get("/one")).andExpect(content().string("\"1\""));
    mvc.perform(get("/many")).andExpect(content().string("[\"1\",\"2\"]"));
    mvc.perform(get("/count")).andExpect(content().string("3"));
    mvc.perform(get("/wrapped")).andExpect(content().json("{'time':5,'data':'1'}", true));
  }

  @Test
  void idsAreReadFromStringsAndIntegersOnly() throws Exception {
    echo(mvc, "{'id':2136448261429395457,'key':'2136448261429395459','array':['8',9],'text':7,'cents':1.0}")
        .andExpect(
            content()
                .json("{'id':'2136448261429395457','key':'2136448261429395459','array':['8','9']}"));
    for (String rounded : new String[] {"'id':2.1e18", "'text':2.1e18", "'key':1.0", "'array':[2.1e18]", "'list':[1,2.1e18]", "'arrays':[[2.1e18]]"}) {
      echo(mvc, "{" + rounded + "}").andExpect(status().isBadRequest());
    }
  }

  /** Each version of Spring MVC reports a mapper's failure in another way. */
  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void aFieldThatWouldStayANumberIsRefused(CapturedOutput log) {
    Throwable thrown = catchThrowable(() -> mvc.perform(get("/boxed")));
    assertThat(thrown + log.getAll()).contains("Boxed#ids], whose longs are inside Box");
  }

  /** Its converters have mappers of their own. */
  @EnableWebMvc
  static class OwnMvc {}

  static WebApplicationContextRunner ownMvc(String property) {
    return new WebApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(SfnodeAutoConfiguration.class))
        .withUserConfiguration(OwnMvc.class, Till.class)
        .withPropertyValues("spring.profiles.active=sfnode-test", property);
  }

  @Test
  void everyLongCanBeAString() {
    ownMvc("sfnode.json.longs-as-strings=true")
        .withBean(Enveloping.class)
        .run(
            context -> {
              MockMvc own = MockMvcBuilders.webAppContextSetup(context).build();
              echo(own, "{}").andExpect(content().json("{'id':'1','cents':'5','sums':['6'],'totals':['7'],'tables':[['10']]}"));
              own.perform(get("/count")).andExpect(content().string("\"3\""));
              echo(own, "{'cents':1.0}").andExpect(status().isBadRequest());
            });
  }

  @Test
  void aMethodThatReturnsAnEnvelopeCannotAskForStrings() {
    ownMvc("sfnode.json.longs-as-strings=false")
        .withBean(Enveloping.class)
        .run(context -> assertThat(context).getFailure().hasStackTraceContaining("Enveloping.id(), whose type"));
  }

  @Test
  void keysCanStayNumbers() {
    ownMvc("sfnode.json.ids-as-strings=false")
        .run(
            context ->
                echo(MockMvcBuilders.webAppContextSetup(context).build(), "{}")
                    .andExpect(content().json("{'id':1,'key':'2','array':['3']}")));
  }
}
