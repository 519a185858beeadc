package varying

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWithoutLeavesOnlyWhatIsNotRandom(t *testing.T) {
	for want, cases := range map[string][]Draws{
		"(random)":                     {{"x7k2p", "9qm4d"}, {"@a7@Kq", "@Z@@p2"}, {"a7@Kq@", "Zp@p2@"}, {"@@a7Kq@", "@@Zxp2@"}},
		"(random)\n":                   {{"x7k2p\n", "9qm4d\n"}},
		"(random)@example.test":        {{"x7k2p@example.test", "9qm4d@example.test"}},
		"db://app:(random)@db.test/db": {{"db://app:x7k2p@db.test/db", "db://app:9qm4d@db.test/db"}},
	} {
		for _, draws := range cases {
			got, _ := Without(draws, draws)
			assert.Equal(t, want, got, draws)
		}
	}
}
