# Three ZooKeeper servers and three sfnode daemons; see docs/start/demo.md.
#
#   docker compose up --build -d     (or docker-compose 1.29)
#   curl 127.0.0.1:8081/v1/id

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  # Docker answers for the names of running services. Nothing listens here, so
  # the name of a stopped one fails at once and no query leaves the stack.
  dns: 127.0.0.1

x-zookeeper: &zookeeper
  <<: *service
  image: ${SFNODE_ZK_IMAGE:-zookeeper:3.9}
  healthcheck:
    # A server states its mode only while it is part of a quorum.
    test: ["CMD", "bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/2181 && echo srvr >&3 && grep -q ^Mode: <&3"]
    interval: 3s
    timeout: 5s
    start_period: 10m

x-zookeeper-environment: &zookeeper-environment
  ZOO_SERVERS: server.1=zk1:2888:3888;2181 server.2=zk2:2888:3888;2181 server.3=zk3:2888:3888;2181
  ZOO_ADMINSERVER_ENABLED: "false"
  # Every heartbeat is a write, so logs that are never purged fill the disk.
  ZOO_AUTOPURGE_PURGEINTERVAL: "1"
  ZK_SERVER_HEAP: "256"
  JVMFLAGS: -XX:+UseSerialGC -XX:TieredStopAtLevel=1

# A daemon waits for ZooKeeper by itself. The health check is the image's, `sfnode ready`.
x-sfnode: &sfnode
  <<: *service
  build: ..
  environment:
    SFNODE_ZK: zk1:2181,zk2:2181,zk3:2181
  read_only: true
  cap_drop: [ALL]
  # Stopping takes up to 15.5 s, and Docker would allow 10.
  stop_grace_period: 20s

services:
  zk1:
    <<: *zookeeper
    environment: {<<: *zookeeper-environment, ZOO_MY_ID: "1"}
    volumes: ["zk1-data:/data", "zk1-log:/datalog"]
  zk2:
    <<: *zookeeper
    environment: {<<: *zookeeper-environment, ZOO_MY_ID: "2"}
    volumes: ["zk2-data:/data", "zk2-log:/datalog"]
  zk3:
    <<: *zookeeper
    environment: {<<: *zookeeper-environment, ZOO_MY_ID: "3"}
    volumes: ["zk3-data:/data", "zk3-log:/datalog"]

  # The host name is the node's name, which must outlast its container. So must its journal.
  sfnode1:
    <<: *sfnode
    hostname: sfnode1
    volumes: ["sfnode1-data:/data"]
    ports: ["127.0.0.1:${SFNODE1_PORT:-8081}:8080"]
  sfnode2:
    <<: *sfnode
    hostname: sfnode2
    volumes: ["sfnode2-data:/data"]
    ports: ["127.0.0.1:${SFNODE2_PORT:-8082}:8080"]
  sfnode3:
    <<: *sfnode
    hostname: sfnode3
    volumes: ["sfnode3-data:/data"]
    ports: ["127.0.0.1:${SFNODE3_PORT:-8083}:8080"]

# Named, since uniqueness rests on ZooKeeper keeping what it was told.
volumes:
  zk1-data:
  zk1-log:
  zk2-data:
  zk2-log:
  zk3-data:
  zk3-log:
  sfnode1-data:
  sfnode2-data:
  sfnode3-data:
