package main

import _ "github.com/sfnode/sfnode/internal/testhome"
