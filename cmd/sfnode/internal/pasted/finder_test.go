package pasted_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/pasted"
	"github.com/sfnode/sfnode/snowflake"
)

// withIDs puts the two IDs in place of @1 and @2.
var withIDs = strings.NewReplacer("@1", "1050118621198921728", "@2", "910499571847892992").Replace

func surroundings() map[string]string {
	return map[string]string{
		"mysql":          "+-----+----+\n| id  | n  |\n+-----+----+\n| @1 | 3 |\n| @2 | NULL |\n+-----+----+\n2 rows in set (0.01 sec)\n",
		"mysql vertical": "*************************** 1. row ***************************\n id: @1\nqty: 7\n*************************** 2. row ***************************\n id: @2\n",
		"psql":           " id | at\n----+----\n @1 | 2018-10-10 20:19:24.211387+00\n @2 | 2017-09-20 13:43:08+00\n(2 rows)\n",
		"box drawing":    "┌──id──┐\n│@1│\n│@2│\n└──────┘",
		"redis-cli":      "127.0.0.1:6380> LPOP snowflake 2\n1) \"@1\"\n2) \"@2\"\n",
		"csv":            "n,id,price,phone,ms\n1,@1,19.90,13800138000,1539202764211\n2,@2,0,,1505914988849\n",
		"headless csv":   "17,@1,5\n18,@2,0\n",
		"three digits":   "@1,100,200,300,400,500\n@2 100 200 300 400 500",
		"times":          "20181010201924 20181010201924211 1539202764211387 1539202764.211387123 @1 @2",
		"measurements":   "0.30000000000000004 -3.141592653589793 2.5E+3 1.2345678901234567e-9 12.3456789012345678ms @1 @2",
		"log":            "2018-10-10T20:19:24.211Z INFO 4711 --- [http-nio-8080-exec-3] c.s.Orders : saved @1. Next is @2...",
		"coloured log":   "\x1b[32m@1\x1b[0m id=\x1b[1;31m@2\x1b[m",
		"escaped json":   `{"msg":"ids:\n@1\u0022@2\"","took":12}`,
		"hashes":         "4bf92f3577b34da6a3ce929d0e0e4736 123456789a123456 abcdef12345678901234567890123456 550e8400-e29b-41d4-a716-446655440000 @1 @2",
		"url":            "https://example.com/u/42/status/@1?s=20&q=%22@2%22",
		"like":           "WHERE a LIKE '%1050118621198921728%' OR b LIKE '%910499571847892992'",
		"url list":       "?ids=%5B%20@1%2c%27@2%27",
		"numbered":       "1. @1\n 2) (integer) @2 on 2025/10/05",
		"names":          "order_@1.json ORD@2",
		"range":          "@1-@2",
		"joined":         "@1_@2",
		"java and js":    "long a = @1L; const b = @2n;",
		"c and rust":     "{@1ULL, @2_u64}",
		"grouped java":   "1_050_118_621_198_921_728L, 910_499_571_847_892_992n",
		"markdown":       "- **@1**\n- _@2_",
		"xml":            "<id>@1</id><id>@2</id>",
		"sql":            "SELECT * FROM t_2018 WHERE id IN (@1,@2) LIMIT 10;",
		"chinese":        "订单号：@1，共3件；订单ID@2已发货。",
		"chinese list":   "【@1】、（@2）",
		"wide digits":    "１０５０１１８６２１１９８９２１７２８\u3000@2",
		"invisible":      "\u200e105011862\u200b1198921728\u200f @2",
		"not utf-8":      "@1\xa3\xac@2",
	}
}

func TestIDsAreFoundAmongOtherThings(t *testing.T) {
	for name, text := range surroundings() {
		ids, err := parseAll(withIDs(text))
		assert.NoError(t, err, name)
		assert.Equal(t, []uint64{first, second}, ids, name)
	}
}

func TestWhatIsNoIDIsReportedAndHidesNoOther(t *testing.T) {
	for _, damaged := range []string{
		"1.05012E+18", "1.0501186211989217E18.", "1E+18", "-@1", "@1.5", "@1@2", "@1x",
		"l050118621198921728", "1050118621I98921728", "10501186211989…", "105011862119...1728", "1050118621*****1728",
		"@1abc", "@1wxyzw", "1974829747abc777538", "1974829747abcdef538", "order@1draft", "%204812345670000123",
		"AT611904300234573201", "DE02120300000000202051", "4200001234202612301234567890", "0x89504E470D0A1A0A0000000D49484452000000010000000108",
	} {
		ids, err := parseAll(withIDs("id;n\n" + damaged + ";4\n@2;5\n"))
		assert.Error(t, err, damaged)
		assert.Equal(t, []uint64{second}, ids, damaged)
	}
}

func TestSmallNumbersAreIDsOnlyWhenAlone(t *testing.T) {
	for text, want := range map[string][]uint64{
		"42": {42}, "0": {0}, "id\n1\n2\n": {1, 2}, `{"ids":["7","8"]}`: {7, 8}, "(integer) 5": {5}, "42L": {42}, "1539202764211": {1539202764211},
		"42\n@1\n43": {first}, "18446744073709551615": {math.MaxUint64},
		"order 42": nil, "订单 42": nil, "2018-10-10": nil, "20:19:24": nil, "id,n\n1,2": nil, "+--+": nil,
		"1) \"5\"": {5}, "1) 42\n2) 43\n": {42, 43}, "1) (integer) 42": {42}, " 1) 1) 42": {42}, "1. 42\n2. 43": {42, 43}, "(41,\n42)\n": {41, 42},
		"1) 42 2) 43": nil, "2025/10/05": nil, "5/10/2025": nil, "2025.10.05": nil,
	} {
		ids, err := parseAll(withIDs(text))
		assert.Equal(t, want, ids, text)
		assert.Equal(t, want == nil, err != nil, "%q: %v", text, err)
	}
	ids, err := parseAll(strings.Repeat("7\n", 25_001))
	require.NoError(t, err)
	require.Len(t, ids, 25_001)
}

func TestAPercentSignCutsNoID(t *testing.T) {
	for start := uint64(10); start < 92; start++ {
		id := start*1e17 + 74829747187777538
		ids, err := parseAll("LIKE '%" + strconv.FormatUint(id, 10) + "%'")
		require.NoError(t, err)
		require.Equal(t, []uint64{id}, ids)
	}
}

func TestAnArgumentOfDigitsIsAlwaysAnID(t *testing.T) {
	var ids []uint64
	finder := pasted.Finder{Layout: snowflake.Twitter(), Found: func(finding pasted.Finding) {
		require.NoError(t, finding.Err)
		ids = append(ids, finding.ID)
	}}
	require.NoError(t, finder.ReadArguments([]string{"7", withIDs("@1"), "42", withIDs("3 of @2"), "1539202764211"}))
	require.Equal(t, []uint64{7, first, 42, second, 1539202764211}, ids)
}

func TestANarrowLayoutHasSmallerIDs(t *testing.T) {
	const text = "id,at,n\n8493465600001,1738281600000,42"
	js53, err := snowflake.ParseLayout("js53")
	require.NoError(t, err)
	ids, warnings, err := pasted.DecodeText(js53, "", text)
	require.NoError(t, err)
	require.Len(t, ids, 1)
	require.Equal(t, "8493465600001", ids[0].ID)
	require.Contains(t, warnings[0], "1, such as 1738281600000")

	_, _, err = pasted.DecodeText(snowflake.Twitter(), "", text)
	require.ErrorContains(t, err, "holds none")
}

func TestEveryIDIsFoundInEverySurrounding(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		a, b := 1e17+random.Uint64N(9e18), 1e17+random.Uint64N(1e18)
		fill := strings.NewReplacer("@1", strconv.FormatUint(a, 10), "@2", strconv.FormatUint(b, 10))
		for name, text := range surroundings() {
			if strings.Contains(text, "@1") {
				ids, err := parseAll(fill.Replace(text))
				require.NoError(t, err, name)
				require.Equal(t, []uint64{a, b}, ids, name)
			}
		}
	}
}

// No digit of an ID that is found may be made up.
func FuzzFind(f *testing.F) {
	for _, text := range surroundings() {
		f.Add(withIDs(text))
	}
	for _, text := range append(waysToPasteTwoIDs(), "1,05E+18", "1.000", "1.000.000.000", "0", "\xff") {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		digits := strings.Map(func(char rune) rune {
			if '０' <= char && char <= '９' {
				return char - '０' + '0'
			}
			if char < '0' || char > '9' {
				return -1
			}
			return char
		}, text)
		ids, _ := find(pasted.Finder{Exact: true}, text)
		for _, id := range ids {
			var found bool
			_, digits, found = strings.Cut(digits, strconv.FormatUint(id, 10))
			require.True(t, found, "%q was read as %d", text, ids)
		}
	})
}
