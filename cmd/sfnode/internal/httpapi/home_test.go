package httpapi

import _ "github.com/sfnode/sfnode/internal/testhome"
