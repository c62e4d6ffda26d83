package io.github.sfnode.sfnode.spring;

import static io.github.sfnode.sfnode.spring.Contexts.failure;
import static io.github.sfnode.sfnode.spring.Contexts.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.annotation.TableName;
import com.baomidou.mybatisplus.core.MybatisConfiguration;
import com.baomidou.mybatisplus.core.MybatisSqlSessionFactoryBuilder;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.SelectKey;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.datasource.unpooled.UnpooledDataSource;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** Factories that the application builds itself, on H2. */
class MybatisTest {
  private static final Environment DATABASE =
      new Environment(
          "test",
          new JdbcTransactionFactory(),
          new UnpooledDataSource(
              "org.h2.Driver", "jdbc:h2:mem:;INIT=CREATE TABLE line (id BIGINT)", null));

  static class Line {
    @SfnodeId long id;
  }

  static class Sale {
    @SfnodeId String id;
    Line related = new Line();
    List<Line> lines = new ArrayList<>();
  }

  static class Request<T> {
    T row;
  }

  interface Lines {
    @Insert("INSERT INTO line VALUES (#{id})")
    void insert(Line line);

    @Insert(
        "<script>INSERT INTO line VALUES <foreach collection='sale.lines' item='it' separator=','>(#{it.id})</foreach></script>")
    void insertLines(@Param("sale") Sale sale);

    @Insert(
        "<script>INSERT INTO line VALUES <foreach collection='list' item='it' separator=','>(#{it.id})</foreach></script>")
    void insertAll(List<Line> lines);

    @Insert("INSERT INTO line VALUES (#{row.id})")
    void insertWrapped(Request<Line> request);

    @Update("UPDATE line SET id = -1 WHERE id = #{id}")
    void update(Line line);

    @Select("SELECT id FROM line")
    List<Long> ids();
  }

  private static ApplicationContextRunner plain(Class<?> mapper) {
    Configuration mybatis = new Configuration(DATABASE);
    mybatis.addMapper(mapper);
    return on(new SqlSessionFactoryBuilder().build(mybatis));
  }

  private static ApplicationContextRunner plus(Class<?> mapper) {
    SqlSessionFactory factory =
        new MybatisSqlSessionFactoryBuilder().build(new MybatisConfiguration(DATABASE));
    factory.getConfiguration().addMapper(mapper);
    return on(factory);
  }

  private static ApplicationContextRunner on(SqlSessionFactory factory) {
    AtomicLong last = new AtomicLong(100);
    return with()
        .withBean(SfnodeIds.class, () -> last::incrementAndGet)
        .withBean(SqlSessionFactory.class, () -> factory);
  }

  @Test
  void eachInsertedRowIsFilledOnce() {
    plain(Lines.class)
        .run(
            context -> {
              try (SqlSession session =
                  context.getBean(SqlSessionFactory.class).openSession(ExecutorType.BATCH)) {
                Lines lines = session.getMapper(Lines.class);
                Line preset = new Line();
                preset.id = 7;
                lines.insert(new Line());
                lines.insert(new Line());
                lines.update(new Line());
                lines.insertAll(Arrays.asList(preset, new Line()));
                Sale sale = new Sale();
                sale.lines.add(new Line());
                lines.insertLines(sale);
                Request<Line> request = new Request<>();
                request.row = new Line();
                lines.insertWrapped(request);
                assertThat(lines.ids()).containsExactly(101L, 102L, 7L, 103L, 105L, 106L);
                assertThat(sale.id).isEqualTo("104");
                assertThat(sale.related.id).isZero();
              }
            });
  }

  interface Disguised {
    @Update(" insert INTO line VALUES (#{id})")
    void upsert(Line line);

    @Select("INSERT INTO line VALUES (#{id})") // H2 has no RETURNING, but the driver runs it
    Long insertReturning(Line line);

    @Select(
        "<script>/* new */ INSERT INTO line VALUES <foreach collection='list' item='it' separator=','>(#{it.id})</foreach></script>")
    Long insertAll(List<Line> lines);

    @Update(
        "<script>MERGE INTO line USING (VALUES -1) AS s(x) ON id = x WHEN NOT MATCHED THEN INSERT VALUES (<if test='id != 0'>#{id}</if>)</script>")
    void merge(Line line);

    @Update(
        "<script><if test='id == 0'>INSERT INTO line VALUES (#{id})</if><if test='id != 0'>UPDATE line SET id = id</if></script>")
    void save(Line line);

    @Select("<script>SELECT id FROM line <if test='true'>WHERE id > #{id}</if></script>")
    List<Long> after(Line line);
  }

  @Test
  void anInsertIsKnownByItsSqlToo() {
    plain(Disguised.class)
        .run(
            context -> {
              try (SqlSession session = context.getBean(SqlSessionFactory.class).openSession()) {
                Disguised lines = session.getMapper(Disguised.class);
                lines.upsert(new Line());
                lines.insertReturning(new Line());
                lines.insertAll(Arrays.asList(new Line(), new Line()));
                lines.merge(new Line());
                assertThat(lines.after(new Line())).containsExactly(101L, 102L, 103L, 104L, 105L);
                assertThatThrownBy(() -> lines.save(new Line()))
                    .hasMessageContaining("Disguised.save: its SQL depends on");
              }
            });
  }

  static class Narrow {
    @SfnodeId int id;
  }

  interface Narrows {
    @Insert("INSERT INTO line VALUES (#{list[0].id})")
    void insert(List<Narrow> rows);
  }

  static class Automatic {
    @TableId(type = IdType.AUTO)
    @SfnodeId
    Long id;
  }

  interface Automatics extends BaseMapper<Automatic> {}

  interface Generated {
    @Insert("INSERT INTO line VALUES (DEFAULT)")
    @Options(useGeneratedKeys = true, keyProperty = "line.id")
    void insert(@Param("line") Line line);
  }

  interface Selected {
    @Insert("INSERT INTO line VALUES (#{id})")
    @SelectKey(statement = "SELECT 1", keyProperty = "id", before = true, resultType = long.class)
    void insert(Line line);
  }

  @Test
  void aFieldThatCannotBeFilledStopsTheStart() {
    assertThat(failure(plain(Narrows.class))).contains("Narrow.id: its type is int");
    String generated = "insert takes it from the database";
    assertThat(failure(plus(Automatics.class))).contains("Automatic.id: ", generated);
    assertThat(failure(plain(Generated.class))).contains("Line.id: ", generated);
    assertThat(failure(plain(Selected.class))).contains("Line.id: ", generated);
  }

  @TableName("line")
  static class Assigned {
    @TableId Long id;
  }

  interface Assigneds extends BaseMapper<Assigned> {}

  @Test
  void anOwnFactoryOfMybatisPlusGetsTheGenerator() {
    plus(Assigneds.class)
        .run(
            context -> {
              try (SqlSession session = context.getBean(SqlSessionFactory.class).openSession()) {
                Assigned row = new Assigned();
                session.getMapper(Assigneds.class).insert(row);
                assertThat(row.id).isEqualTo(101);
              }
            });
  }
}
