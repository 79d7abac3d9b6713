name: Windows

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: windows-latest
    timeout-minutes: 30
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install as a user does
        run: powershell -ExecutionPolicy Bypass -File scripts\setup.ps1 -InstallOnly
      - name: Install the test tools
        run: .venv\Scripts\python -m pip install "pytest>=9,<10" hypothesis "jsonschema>=4,<5"
      - name: Windows, input, capture and the overlay
        run: .venv\Scripts\python -m pytest tests/desktop tests/actuation tests/windows tests/overlay/test_on_windows.py
      - name: Steering, recording and model servers, which need no window
        if: ${{ !cancelled() }}
        run: >-
          .venv\Scripts\python -m pytest tests/steered tests/recording/test_steps.py tests/recording/test_saving.py
          tests/inference/test_language.py tests/inference/test_other_servers.py tests/inference/programs
      - name: Doctor
        if: ${{ !cancelled() }}
        run: .venv\Scripts\agentd doctor
      - name: Demo
        if: ${{ !cancelled() }}
        run: .venv\Scripts\agentd demo --score 5
