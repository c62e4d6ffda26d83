package shop;

import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import io.github.sfnode.sfnode.spring.SfnodeId;
import org.apache.ibatis.annotations.Mapper;

@Mapper
public interface Items extends BaseMapper<Items.Item> {
  class Item {
    @TableId(type = IdType.ASSIGN_ID)
    public Long id;

    @SfnodeId("order")
    public String orderNo;
  }

  class Narrow {
    @TableId public Integer id;
  }

  @Mapper
  interface Narrows extends BaseMapper<Narrow> {}
}
