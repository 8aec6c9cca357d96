package effects

import (
	"strings"

	"gomutants/internal/protocol"
)

const (
	nothing  protocol.Effect = 0
	varies                   = protocol.Varies
	reads                    = protocol.ReadsWorld
	writes                   = protocol.ReadsWorld | protocol.WritesWorld
	shares                   = protocol.Varies | writes | protocol.External
	anything                 = shares | protocol.Starts
)

// known lists what other modules' packages may do. A name is an import path, which covers the
// packages below it too, or a path, a colon and some functions, variables, types or methods of it.
// The most specific name wins, and a package that is not here may do anything.
var known = map[protocol.Effect][]string{
	nothing: {
		"archive/tar bufio bytes cmp compress container context database/sql/driver embed encoding errors fmt",
		"go/ast go/constant go/doc go/format go/printer go/scanner go/token hash html image/color image/draw",
		"index/suffixarray io iter math net/mail net/netip net/url path reflect regexp slices sort strconv",
		"strings sync testing text time unicode unique unsafe",
		"crypto/aes crypto/cipher crypto/des crypto/hmac crypto/md5 crypto/rc4 crypto/sha1 crypto/sha256",
		"crypto/sha3 crypto/sha512 crypto/subtle",
		"github.com/davecgh/go-spew github.com/google/go-cmp github.com/pkg/errors github.com/stretchr/testify",
		"golang.org/x/exp/constraints golang.org/x/exp/slices golang.org/x/text go.yaml.in/yaml gopkg.in/yaml.v2 gopkg.in/yaml.v3",
		"database/sql: NullBool NullByte NullFloat64 NullInt16 NullInt32 NullInt64 NullString NullTime Null ErrNoRows",
		"flag: FlagSet Flag Value Getter NewFlagSet ErrHelp",
		"io/ioutil: ReadAll NopCloser Discard",
		"log: New Logger",
		"maps: Clone Copy Equal",
		"math/rand: New NewSource NewZipf Rand Source Zipf",
		"math/rand/v2: New NewPCG NewChaCha8 NewZipf Rand Source Zipf PCG ChaCha8",
		"net: IP IPNet IPMask HardwareAddr ParseIP ParseCIDR ParseMAC IPv4 IPv4Mask CIDRMask SplitHostPort JoinHostPort Addr Error",
		"net/http: Header Cookie Request Response ResponseWriter Handler HandlerFunc ServeMux NewServeMux NewRequest",
		"net/http: NewRequestWithContext ReadRequest ReadResponse StatusText CanonicalHeaderKey Error NotFound Redirect SetCookie NoBody",
		"net/http/httptest: NewRecorder NewRequest ResponseRecorder",
		"net/textproto: CanonicalMIMEHeaderKey MIMEHeader",
		"os: Exit Stdin Stdout Stderr IsNotExist IsExist IsPermission IsPathSeparator ErrNotExist ErrExist ErrPermission ErrClosed ErrInvalid",
		"runtime: KeepAlive Version Error",
		"syscall: Errno Signal",
	},
	protocol.Locates:                    {"runtime: Caller Callers CallersFrames Frames FuncForPC Func"},
	protocol.Locates | varies | reads:   {"runtime: Stack", "runtime/debug: Stack PrintStack"},
	protocol.NamesSource | reads:        {"go/parser: ParseDir"},
	varies | protocol.CountsAllocations: {"testing: Benchmark", "runtime: ReadMemStats", "runtime/metrics"},
	varies | protocol.Spawns:            {"golang.org/x/sync", "sync: WaitGroup.Go"},
	varies: {
		"crypto golang.org/x/exp/maps hash/maphash maps testing/quick testing/synctest weak",
		"context: WithDeadline WithDeadlineCause WithTimeout WithTimeoutCause AfterFunc",
		"github.com/stretchr/testify/assert: Eventually Eventuallyf EventuallyWithT EventuallyWithTf Never Neverf",
		"github.com/stretchr/testify/require: Eventually Eventuallyf EventuallyWithT EventuallyWithTf Never Neverf",
		"mime/multipart: NewWriter",
		"net: Pipe",
		"reflect: Value.MapKeys Value.MapRange Value.Seq Value.Seq2 Select",
		"sync: Pool Map.Range",
		"testing: AllocsPerRun T.Deadline",
		"time: Now Since Until Sleep After AfterFunc Tick NewTimer NewTicker",
	},
	reads: {
		"archive/zip encoding/gob go/parser image mime",
		"fmt: Scan Scanf Scanln",
		"github.com/stretchr/testify/assert: FileExists NoFileExists DirExists NoDirExists FileExistsf NoFileExistsf DirExistsf NoDirExistsf",
		"github.com/stretchr/testify/require: FileExists NoFileExists DirExists NoDirExists FileExistsf NoFileExistsf DirExistsf NoDirExistsf",
		"html/template: ParseFiles ParseGlob Template.ParseFiles Template.ParseGlob",
		"io/ioutil: ReadFile ReadDir",
		"os: Args Getenv LookupEnv Environ ExpandEnv Expand Getwd Getuid Geteuid Getgid Getegid Getpagesize Hostname Executable TempDir",
		"os: UserHomeDir UserCacheDir UserConfigDir Open ReadFile ReadDir Readlink Stat Lstat SameFile DirFS",
		"os: File.Read File.ReadAt File.ReadDir File.Readdir File.Readdirnames File.Seek File.Stat File.Name File.Fd File.Close",
		"path/filepath: Abs EvalSymlinks Glob Walk WalkDir",
		"testing: F.Fuzz",
		"text/template: ParseFiles ParseGlob Template.ParseFiles Template.ParseGlob",
		"time: Local LoadLocation",
	},
	varies | reads: {
		"crypto/x509 go/build go.uber.org/goleak log runtime",
		"os: Getpid Getppid Pipe",
	},
	writes: {
		"expvar flag",
		"encoding/gob: Register RegisterName",
		"image: RegisterFormat",
		"log: SetOutput SetFlags SetPrefix Default",
		"log/slog: SetDefault SetLogLoggerLevel",
		"mime: AddExtensionType",
		"os: Setenv Unsetenv Clearenv Chdir File",
	},
	varies | writes: {
		"github.com/onsi/ginkgo github.com/onsi/gomega github.com/spf13/pflag math/rand runtime/debug runtime/pprof runtime/trace",
		"runtime: GOMAXPROCS SetFinalizer AddCleanup LockOSThread",
	},
	shares: {"crypto/tls github.com/onsi/gomega/ghttp io/ioutil log/syslog net os testing/cryptotest"},
	anything: {
		"github.com/onsi/gomega/gexec net/http/cgi os/exec",
		"os: StartProcess",
	},
}

var effectByName = func() map[string]protocol.Effect {
	byName := map[string]protocol.Effect{}
	for effect, rows := range known {
		for _, row := range rows {
			prefix, names, ok := strings.Cut(row, ":")
			if prefix += ":"; !ok {
				prefix, names = "", row
			}
			for _, name := range strings.Fields(names) {
				byName[prefix+name] = effect
			}
		}
	}
	return byName
}()

// effectsOfForeign takes a function or variable without a receiver, and a type without a name.
func effectsOfForeign(path, receiver, name string) protocol.Effect {
	keys := []string{path + ":" + name}
	if receiver != "" {
		keys = []string{path + ":" + receiver + "." + name, path + ":" + receiver}
		// testify has each assertion as a function and as a method.
		if receiver == "Assertions" {
			keys = append(keys, path+":"+name)
		}
	}
	for ; path != ""; path = path[:max(0, strings.LastIndex(path, "/"))] {
		keys = append(keys, path)
	}
	for _, key := range keys {
		if effect, ok := effectByName[key]; ok {
			return effect
		}
	}
	return anything
}
