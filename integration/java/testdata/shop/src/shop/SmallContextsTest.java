package shop;

import static org.assertj.core.api.Assertions.assertThat;

import broken.Entities;
import com.baomidou.mybatisplus.autoconfigure.MybatisPlusAutoConfiguration;
import com.baomidou.mybatisplus.autoconfigure.MybatisPlusPropertiesCustomizer;
import com.baomidou.mybatisplus.core.incrementer.DefaultIdentifierGenerator;
import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import com.baomidou.mybatisplus.core.toolkit.GlobalConfigUtils;
import com.baomidou.mybatisplus.core.toolkit.IdWorker;
import io.github.sfnode.sfnode.Layout;
import io.github.sfnode.sfnode.spring.SfnodeAutoConfiguration;
import javax.sql.DataSource;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;

class SmallContextsTest {
  static final DataSource DATABASE = new DriverManagerDataSource("jdbc:h2:mem:small;DB_CLOSE_DELAY=-1");

  final ApplicationContextRunner application =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(SfnodeAutoConfiguration.class))
          .withPropertyValues("spring.profiles.active=sfnode-test", "sfnode.counters.order.format=O{n}");

  @Test
  void jpaNamesAFieldThatItCannotFill() {
    assertRefused(Entities.Narrow.class, "Narrow.id: its type is Integer");
    assertRefused(Entities.Twice.class, "Twice.id: remove @GeneratedValue");
    assertRefused(Entities.Numbered.class, "Numbered.id: order has a format");
    assertRefused(Entities.Labelled.class, "Label.barcode: move it");
  }

  void assertRefused(Class<?> entity, String message) {
    LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
    factory.setDataSource(DATABASE);
    factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
    factory.setPackagesToScan("nothing");
    factory.setPersistenceUnitPostProcessors(unit -> unit.addManagedClassName(entity.getName()));
    application
        .withBean(LocalContainerEntityManagerFactoryBean.class, () -> factory)
        .run(context -> assertThat(context).getFailure().hasStackTraceContaining(message));
  }

  /** The bean is the first step from MyBatis-Plus in docs/how-to/migrating.md. */
  @Test
  void mybatisPlusKeepsTheApplicationsGenerator() {
    IdentifierGenerator own = new DefaultIdentifierGenerator(300 % 32, 300 / 32);
    ApplicationContextRunner mybatisPlus =
        application
            .withBean(DataSource.class, () -> DATABASE)
            .withConfiguration(AutoConfigurations.of(MybatisPlusAutoConfiguration.class));
    mybatisPlus.withBean(IdentifierGenerator.class, () -> own).run(context -> assertUses(context, own));
    mybatisPlus
        .withBean(
            MybatisPlusPropertiesCustomizer.class,
            () -> properties -> properties.getGlobalConfig().setIdentifierGenerator(own))
        .run(context -> assertUses(context, own));
  }

  static void assertUses(ApplicationContext context, IdentifierGenerator own) {
    SqlSessionFactory factory = context.getBean(SqlSessionFactory.class);
    assertThat(GlobalConfigUtils.getGlobalConfig(factory.getConfiguration()).getIdentifierGenerator())
        .isSameAs(own);
    assertThat(Layout.parse("twitter").decode(IdWorker.getId()).worker()).isEqualTo(300);
  }
}
