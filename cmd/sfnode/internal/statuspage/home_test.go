package statuspage

import _ "github.com/sfnode/sfnode/internal/testhome"
