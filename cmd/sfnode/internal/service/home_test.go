package service

import _ "github.com/sfnode/sfnode/internal/testhome"
