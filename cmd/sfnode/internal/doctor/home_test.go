package doctor

import _ "github.com/sfnode/sfnode/internal/testhome"
