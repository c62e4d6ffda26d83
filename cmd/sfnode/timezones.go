package main

import _ "time/tzdata" // Leaf's decode route follows TZ, and the image has no zone files
