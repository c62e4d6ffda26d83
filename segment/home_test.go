package segment_test

import _ "github.com/sfnode/sfnode/internal/testhome"
