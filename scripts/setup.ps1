# Installs agentd into .venv on Windows, runs `agentd doctor`, and plays the demo:
#   powershell -ExecutionPolicy Bypass -File scripts\setup.ps1
param([string]$ModelUrl, [string]$Model, [switch]$InstallOnly)

$root = Split-Path -Parent $PSScriptRoot
$python = Join-Path $root '.venv/Scripts/python.exe'
$supported = "import sys, sysconfig; sys.exit(not ((3, 11) <= sys.version_info < (3, 15) and sysconfig.get_platform() == 'win-amd64'))"

function Stop-With([string]$message) {
    [Console]::Error.WriteLine("agentd: $message")
    exit 1
}

function Test-Python([string]$program, [string[]]$options) {
    if (-not (Get-Command $program -ErrorAction SilentlyContinue)) { return $false }
    & $program @options -c $supported *> $null
    return $LASTEXITCODE -eq 0
}

function New-Environment {
    foreach ($command in 'py -3.12', 'py -3.11', 'py -3.13', 'py -3.14', 'python') {
        $words = $command.Split(' ')
        $options = @($words | Select-Object -Skip 1)
        if (Test-Python $words[0] $options) {
            Write-Host "Making .venv with $command."
            & $words[0] @options -m venv (Join-Path $root '.venv')
            return
        }
    }
    Stop-With 'It needs Python 3.11 to 3.14 for x64. Run `winget install Python.Python.3.12 --architecture x64`, and then this again in a new window.'
}

if (-not (Test-Path -LiteralPath (Join-Path $root '.venv'))) { New-Environment }
if (-not (Test-Python $python @())) {
    Stop-With "The .venv in $root has no Python that agentd can use. Delete that folder, and run this again."
}

# Vulkan's wheel suits every make of card, and is the only one that is built for any processor.
& $python (Join-Path $PSScriptRoot 'prebuilt.py') vulkan cpu --or-without
$hasLlama = $LASTEXITCODE -eq 0
$options = @()
if (-not $hasLlama) { $options += '--no-deps' }
& $python -m pip install @options --editable $root
if ($LASTEXITCODE -ne 0) { Stop-With 'pip could not install it. Mend what pip says above, and run this again.' }
if ($InstallOnly) { exit 0 }
if (-not ($hasLlama -or $ModelUrl)) {
    Stop-With 'It is installed, but no prebuilt llama.cpp works here. Start Ollama or another model server, and run this again with -ModelUrl http://127.0.0.1:11434. See docs\windows.md.'
}

$flags = @()
if ($ModelUrl) { $flags += '--model-url', $ModelUrl }
if ($Model) { $flags += '--model', $Model }
& $python -P -m agentd doctor @flags
if ($LASTEXITCODE -eq 0) { & $python -P -m agentd demo @flags }
exit $LASTEXITCODE
