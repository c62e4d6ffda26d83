package shop;

import com.baomidou.mybatisplus.core.MybatisConfiguration;
import com.baomidou.mybatisplus.core.MybatisSqlSessionFactoryBuilder;
import javax.sql.DataSource;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.SqlSessionFactory;
import org.mybatis.spring.transaction.SpringManagedTransactionFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;

/** As in an application with several databases, where MyBatis-Plus ignores the generator bean. */
@Configuration
@Profile("own-factory")
class OwnFactory {
  @Bean
  SqlSessionFactory sqlSessionFactory(DataSource database) {
    Environment environment = new Environment("own", new SpringManagedTransactionFactory(), database);
    return new MybatisSqlSessionFactoryBuilder().build(new MybatisConfiguration(environment));
  }
}
