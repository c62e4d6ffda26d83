package callers

import "testing"

func TestRestTemplateAndFeignOnLeafsRoutes(t *testing.T) {
	t.Parallel()
	o := call(t, java(t, "LeafCallers.java"))
	o.exact("RestTemplate Long", "RestTemplate String", "Feign String", "Feign Long")
	o.refused("RestTemplate typo", "500")
	o.refused("Feign typo", "500")
}
