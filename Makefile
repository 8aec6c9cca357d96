.PHONY: build demo test test-generated plain-edits test-postgres test-workflows test-browser lint mutants check-platforms generate bench

STATICCHECK := honnef.co/go/tools/cmd/staticcheck@v0.8.2
ACTIONLINT := github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
OTHER_PLATFORMS := x86_64-pc-windows-msvc aarch64-apple-darwin

build:
	cargo build --release --locked

demo: build
	target/release/go-mutants -C testdata/demo run

test:
	cd gohelper && go test ./...
	cargo test --locked

# make test-generated [SEEDS=FROM..TO]
test-generated:
	SEEDS=$(or $(SEEDS),1..300) cargo test --locked --test end_to_end shared_state::every_verdict -- --nocapture

# Rewrites testdata/plain-edits, and fails where a record of an unchanged module was wrong.
# make plain-edits [CASES=traps::guard_precedence]
plain-edits:
	PLAIN_EDITS=1 cargo test --locked --test end_to_end cases::$(CASES)

test-postgres:
	.ci/with-postgres cargo test --locked --test end_to_end postgres:: -- --ignored

test-workflows:
	cargo test --locked --test end_to_end init::jobs::the_workflows -- --ignored

test-browser:
	.ci/test-browser

lint:
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	@unformatted=$$(find gohelper -name '*.go' -not -path '*/testdata/*' | xargs gofmt -l); \
		test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	cd gohelper && go vet ./... && go run $(STATICCHECK) ./...
	shellcheck install.sh .ci/run .ci/check-install .ci/pack-release .ci/test-browser .ci/with-postgres
	go run $(ACTIONLINT)

# Fails below a floor of gohelper/.go-mutants.toml.
mutants:
	cargo run --locked -- -C gohelper run

# blake3's assembly would need a C compiler for each target.
check-platforms:
	rustup target add $(OTHER_PLATFORMS)
	cargo clippy --locked --features blake3/pure $(addprefix --target ,$(OTHER_PLATFORMS)) -- -D warnings
	cd gohelper && GOOS=windows go vet ./... && GOOS=darwin go vet ./...

generate:
	GENERATE=1 cargo test --locked --test end_to_end generated

# make bench MODULES="DIR[:./PACKAGE]..." [OPTIONS="--jobs N --peers assay --skip TestName"]
bench:
	cargo bench --locked --bench compare -- $(OPTIONS) $(abspath $(MODULES))
