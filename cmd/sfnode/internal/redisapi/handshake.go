package redisapi

import (
	"fmt"
	"strings"

	"github.com/tidwall/redcon"
)

// redisVersion is what clients are told, since some refuse LPOP with a count below 6.2.
const redisVersion = "7.0.0"

// converse answers the commands that clients, pools and health checks send unasked.
func (s *session) converse(command string, args []string) {
	switch {
	case command == "QUIT":
		s.ok()
		s.closing = true
	case command == "POST" || command == "HOST:": // a web page's request, whose body must not run as commands
		s.fail("ERR this port speaks the Redis protocol, not HTTP")
		s.closing = true
	case command == "AUTH" && (len(args) == 1 || len(args) == 2):
		if s.admit(args[len(args)-1]) {
			s.ok()
		}
	case command == "HELLO":
		s.hello(args)
	case !s.admitted:
		s.deny("NOAUTH Authentication required.")
	case command == "PING" && len(args) == 0:
		s.replies = redcon.AppendString(s.replies, "PONG")
	case (command == "PING" || command == "ECHO") && len(args) == 1:
		s.text(args[0])
	case command == "SELECT" && len(args) == 1 && args[0] == "0":
		s.ok()
	case command == "SELECT" && len(args) == 1:
		s.fail("ERR DB index is out of range; sfnode has only database 0")
	case command == "CLIENT" && len(args) > 0:
		s.clientCommand(strings.ToUpper(args[0]), args[1:])
	case command == "INFO":
		s.text(fmt.Sprintf("# Server\r\nredis_version:%s\r\nredis_mode:standalone\r\nsfnode_version:%s\r\n"+
			"\r\n# Persistence\r\nloading:0\r\n\r\n# Replication\r\nrole:master\r\n", redisVersion, s.server.Version))
	case command == "COMMAND" && len(args) > 0 && strings.EqualFold(args[0], "DOCS"):
		s.pairs(0)
	case command == "COMMAND":
		s.array(0)
	case command == "CONFIG" && len(args) == 2 && strings.EqualFold(args[0], "GET"): // redis-benchmark wants a value
		s.pairs(1)
		s.text(args[1])
		s.text("")
	case command == "INCRBY":
		s.fail("ERR INCRBY takes only 1: more would promise a range, and IDs are not consecutive; " + usage)
	case strings.HasPrefix(command, "EVAL"): // told "unknown command", Redisson sends EVALSHA again for ever
		s.fail("ERR scripts are not supported; " + usage)
	case command == "MULTI":
		s.inTransaction = true
		s.ok()
	case command == "INCR" || command == "LPOP" || command == "AUTH" || command == "PING" || command == "ECHO" || command == "SELECT":
		s.fail(fmt.Sprintf("ERR wrong number of arguments for '%s' command", strings.ToLower(command)))
	default:
		s.fail(fmt.Sprintf("ERR unknown command %.40q; %s", command, usage))
	}
}

// admit ignores the user name. With no token set it accepts any password, so
// that clients can be given one before the daemons ask for it.
func (s *session) admit(password string) bool {
	pass, admitted := s.server.Token.Admit(password)
	if !admitted {
		s.deny("WRONGPASS invalid username-password pair or user is disabled.")
		return false
	}
	s.admitted, s.pass = true, pass
	return true
}

// abortTransaction refuses what follows MULTI. Were MULTI itself refused, those
// commands would still run, and the client would throw their IDs away.
func (s *session) abortTransaction(command string) {
	const advice = "transactions are not supported; use a pipeline without one"
	s.inTransaction = command != "EXEC" && command != "DISCARD"
	switch command {
	case "DISCARD":
		s.ok()
	case "EXEC":
		s.fail("EXECABORT " + advice)
	default:
		s.fail("ERR " + advice)
	}
}

func (s *session) deny(text string) {
	s.server.Service.Unauthorized()
	s.fail(text)
}

// hello takes [2|3 [AUTH user password] [SETNAME name]].
func (s *session) hello(args []string) {
	resp3, name := s.resp3, s.name
	if len(args) > 0 {
		if args[0] != "2" && args[0] != "3" {
			s.fail("NOPROTO unsupported protocol version")
			return
		}
		resp3, args = args[0] == "3", args[1:]
	}
	for len(args) > 0 {
		switch {
		case strings.EqualFold(args[0], "AUTH") && len(args) >= 3:
			if !s.admit(args[2]) {
				return
			}
			args = args[3:]
		case strings.EqualFold(args[0], "SETNAME") && len(args) >= 2:
			name, args = args[1], args[2:]
		default:
			s.fail("ERR syntax error in HELLO")
			return
		}
	}
	if !s.admitted {
		s.fail("NOAUTH HELLO must be called with the client already authenticated, or with AUTH")
		return
	}
	s.resp3, s.name, s.request.Client = resp3, name, nil
	s.describeServer()
}

func (s *session) describeServer() {
	protocol := int64(2)
	if s.resp3 {
		protocol = 3
	}
	s.pairs(7)
	for _, word := range [...]string{"server", "redis", "version", redisVersion, "proto"} {
		s.text(word)
	}
	s.number(protocol)
	s.text("id")
	s.number(s.id)
	for _, word := range [...]string{"mode", "standalone", "role", "master", "modules"} {
		s.text(word)
	}
	s.array(0)
}

func (s *session) clientCommand(subcommand string, args []string) {
	switch {
	case subcommand == "SETNAME" && len(args) == 1:
		s.name, s.request.Client = args[0], nil
		s.ok()
	case subcommand == "GETNAME" && s.name == "":
		s.null()
	case subcommand == "GETNAME":
		s.text(s.name)
	case subcommand == "ID":
		s.number(s.id)
	case subcommand == "SETINFO" && len(args) == 2 && strings.EqualFold(args[0], "LIB-NAME"):
		s.javaScript, s.greeted = isJavaScript(args[1]), true
		s.ok()
	case subcommand == "SETINFO" || subcommand == "NO-EVICT" || subcommand == "NO-TOUCH":
		s.ok()
	default:
		s.fail(fmt.Sprintf("ERR unknown subcommand %.40q of CLIENT", subcommand))
	}
}
