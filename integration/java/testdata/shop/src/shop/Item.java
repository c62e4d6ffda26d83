package shop;

import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.annotation.TableId;

public class Item {
  @TableId(type = IdType.ASSIGN_ID)
  private Long id;

  private String title = "tea";
}
