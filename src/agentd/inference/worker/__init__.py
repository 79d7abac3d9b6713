"""The process that runs llama.cpp. Nothing outside this package imports `llama_cpp`."""
