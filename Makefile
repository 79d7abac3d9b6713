BIN := .venv/bin
PYTEST := $(BIN)/pytest -p xdist.plugin --dist loadfile --no-loadscope-reorder
export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo test test-quick lint test-windows corpus setup

demo:
	@bash scripts/setup demo
	@bash scripts/demo

test: setup
	$(PYTEST) -n 4

# The loop, the policies and the guard, on a fake screen: no window opens.
test-quick: setup
	$(PYTEST) -n 2 tests/agent tests/policy tests/actuation

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32
	$(BIN)/lint-imports

test-windows: setup
	bash scripts/test-windows

corpus: setup
	$(BIN)/python -m corpus.capture

setup:
	@bash scripts/setup dev
