"""A model behind llama-server, or another server with OpenAI's chat interface."""
