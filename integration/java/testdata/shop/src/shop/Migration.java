package shop;

import com.baomidou.mybatisplus.core.incrementer.DefaultIdentifierGenerator;
import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;

/** The first step from MyBatis-Plus in docs/how-to/migrating.md. */
@Configuration
@Profile("old-generator")
class Migration {
  @Bean
  IdentifierGenerator oldGenerator(@Value("${old.worker}") int worker) {
    return new DefaultIdentifierGenerator(worker % 32, worker / 32);
  }
}
