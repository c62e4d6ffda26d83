package redisapi

import _ "github.com/sfnode/sfnode/internal/testhome"
