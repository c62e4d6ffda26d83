package zkclient

import (
	"crypto/md5"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// Every ZooKeeper server has this realm, and so this URI.
const (
	digestRealm = "zk-sasl-md5"
	digestURI   = "zookeeper/" + digestRealm
)

var digestNonce = regexp.MustCompile(`(?:^|,)nonce="([^"\\]+)"`)

// digestMD5 is the login of RFC 2831, with no security layer.
func digestMD5(user, password string) *Exchange {
	const causes = "the user or the password is probably wrong, the ensemble wants Kerberos, or its servers need -Dzookeeper.fips-mode=false for a password login"
	var serverProof string
	return &Exchange{
		Answer: func(challenge []byte) ([]byte, error) {
			match := digestNonce.FindSubmatch(challenge)
			if match == nil {
				return nil, errors.New("its SASL challenge is not one of DIGEST-MD5")
			}
			nonce, clientNonce := string(match[1]), rand.Text()
			secret := md5.Sum([]byte(latin1(user) + ":" + digestRealm + ":" + latin1(password)))
			key := hexMD5(string(secret[:]), nonce, clientNonce)
			proof := func(method string) string {
				return hexMD5(key, nonce, "00000001", clientNonce, "auth", hexMD5(method, digestURI))
			}
			serverProof = "rspauth=" + proof("")
			quotedUser := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(user)
			return fmt.Appendf(nil, `charset=utf-8,username="%s",realm="%s",nonce="%s",nc=00000001,cnonce="%s",digest-uri="%s",response=%s,qop=auth`,
				quotedUser, digestRealm, nonce, clientNonce, digestURI, proof("AUTHENTICATE")), nil
		},
		Confirm: func(last []byte) error {
			if subtle.ConstantTimeCompare(last, []byte(serverProof)) != 1 {
				return errors.New("it did not confirm the SASL login: " + causes)
			}
			return nil
		},
		Refused: func() string { return causes },
	}
}

func hexMD5(fields ...string) string {
	return fmt.Sprintf("%x", md5.Sum([]byte(strings.Join(fields, ":"))))
}

// latin1 re-encodes text if all of it fits ISO 8859-1, as the RFC demands before hashing.
func latin1(text string) string {
	var encoded []byte
	for _, r := range text {
		if r > unicode.MaxLatin1 {
			return text
		}
		encoded = append(encoded, byte(r))
	}
	return string(encoded)
}
