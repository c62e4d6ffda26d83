CREATE TABLE sfnode_records (
  name VARBINARY(1600) NOT NULL PRIMARY KEY, version BIGINT NOT NULL, value BLOB NOT NULL
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC;
INSERT INTO sfnode_records (name, version, value) VALUES
  ('shop', 1, '{"format":1,"layout":"time=41,worker=10,sequence=12,unit=1ms,epoch=1288834974657,datacenter=5","workers":{"first":0,"last":1},"notBefore":0}'),
  ('shop/workers/0', 812, '{"token":"QW3VJ5ZK7M2XH4TB","name":"api-0","address":"api-0:8080","from":1735689600000,"until":3471292800000}'),
  ('shop/workers/1', 40, '{"token":"","name":"api-1","from":1735689600000,"until":1735689700000}'),
  ('shop/nodes/api-0', 811, '{"timestamp":3471292200000,"worker":0}'),
  ('shop/members/QW3VJ5ZK7M2XH4TB', 811, '{"name":"api-0","address":"api-0:8080","worker":0,"expires":1735689610000}');
CREATE TABLE leaf_alloc (
  biz_tag VARCHAR(128) NOT NULL DEFAULT '' PRIMARY KEY, max_id BIGINT NOT NULL DEFAULT 1, step INT NOT NULL,
  description VARCHAR(256), update_time TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO leaf_alloc (biz_tag, max_id, step, description) VALUES
  ('orders', 9007199254740993, 2000, NULL),
  ('ledger', 401, 100, NULL),
  (' sfnode-shape-fe14010b4fe83303852f0467c919ef9a7ca089b91e96e3aad7d426dd87079297', 0, 0, '{"format":1,"set":"K7M2XH4T","stores":2,"index":1,"start":1,"step":100}');
