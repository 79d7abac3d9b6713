BIN := .venv/bin
export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo test lint test-windows corpus setup

demo:
	@bash scripts/setup demo
	@bash scripts/demo

test: setup
	$(BIN)/pytest -n 3 --dist loadfile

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
